apiVersion: podstall/v1
name: apiserver-shedding
description: The API server has room for one of the nodes' requests for secrets at a time, and rejects the rest.
cluster:
  kubernetes: 1.34.3
  kubeletConfig: {kubeAPIQPS: 1000, kubeAPIBurst: 1000}
manifests: [no-capacity.manifest.yaml]
batches:
  - name: web
    after: 5s
    secrets: {count: 300}
trials: 1
timeout: 1m
