apiVersion: podstall/v1
name: pvc-lookup-queue
description: The kubelet looks up 120 claims one at a time, through its rate limiter.

# No fault is injected. The limit is the kubelet's default up to 1.26, and the control raises it.
cluster:
  kubeletConfig: {kubeAPIQPS: 5, kubeAPIBurst: 10}
batches:
  - name: web
    pods: 4 # The input's pods, from 4 to 6.
    pvcs:
      count: 30 # The input's claims, from 30 to 40.

variants:
  - {name: faulty, set: {expect: reproduced}}
  - {name: control, set: {expect: absent, cluster.kubeletConfig: {kubeAPIQPS: 500, kubeAPIBurst: 1000}}}

trials: 1
timeout: 3m
symptom: {notReadyAfter: 35s}
