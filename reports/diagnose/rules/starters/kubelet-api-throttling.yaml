apiVersion: podstall/v1
name: kubelet-api-throttling
description: Pods wait while the kubelet's own rate limiter lets their secrets through.

# No fault is injected. The limit is the kubelet's default up to 1.26, and the control raises it.
cluster:
  kubeletConfig: {kubeAPIQPS: 5, kubeAPIBurst: 10}
batches:
  - name: web
    pods: 1 # The input's pods, from 1 to 2.
    secrets:
      count: 200 # The input's secrets, from 200 to 400.
      sharing: batch

variants:
  - {name: faulty, set: {expect: reproduced}}
  - {name: control, set: {expect: absent, cluster.kubeletConfig: {kubeAPIQPS: 500, kubeAPIBurst: 1000}}}

trials: 1
timeout: 3m
symptom: {notReadyAfter: 35s}
