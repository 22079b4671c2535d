apiVersion: podstall/v1
name: shared-secrets
description: Pods that share 300 secrets keep the CPU of kubelet 1.34 busy. Run it with --profile.
source: https://github.com/kubernetes/kubernetes/pull/126575

# The containerd project supports this version with all three releases.
cluster: {containerd: 2.1.9}

batches:
  - name: web
    secrets: {count: 300, sharing: batch}

matrix:
  batches.web.pods: [5, 15, 40]

# 1.32 changed how a pod waits for its volumes. The control mounts the same
# secrets as one volume.
variants:
  - {name: 1.31.4, set: {cluster.kubernetes: 1.31.4}}
  - {name: 1.32.3, set: {cluster.kubernetes: 1.32.3}}
  - {name: 1.34.3, set: {cluster.kubernetes: 1.34.3}}
  - {name: projected, set: {cluster.kubernetes: 1.34.3, batches.web.secrets.mount: projected}}

trials: 5
timeout: 5m
