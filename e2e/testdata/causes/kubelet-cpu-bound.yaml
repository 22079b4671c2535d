apiVersion: podstall/v1
name: kubelet-cpu-bound
description: Three thousand secret volumes, with the limiter out of the way.
cluster:
  kubernetes: 1.34.3
  kubeletConfig: {kubeAPIQPS: 1000, kubeAPIBurst: 1000}
batches:
  - name: drivers
    pods: 10
    secrets: {count: 300, sharing: batch}
trials: 1
timeout: 5m
