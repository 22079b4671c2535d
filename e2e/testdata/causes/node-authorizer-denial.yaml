apiVersion: podstall/v1
name: node-authorizer-denial
description: The kubelet's credentials name another node than the one that it registers.
# The test sets the API server's token-auth-file and the kubelet's kubeconfig.
cluster:
  kubernetes: 1.21.2
  # These let the node become ready under the wrong name: it may then write its
  # Node, and needs neither a lease nor a CSINode.
  apiServerFlags: {enable-admission-plugins: ServiceAccount}
  kubeletConfig: {featureGates: {CSIMigration: false}, nodeStatusReportFrequency: 10s}
batches:
  - name: web
    secrets: {count: 2}
trials: 1
timeout: 45s
