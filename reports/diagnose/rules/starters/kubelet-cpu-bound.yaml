apiVersion: podstall/v1
name: kubelet-cpu-bound
description: Thousands of secret volumes keep the kubelet's CPU busy.

# No fault is injected. The rate limiter is out of the way. The control mounts the same secrets as one
# volume in each pod. Run it on a quiet machine.
cluster:
  kubeletConfig: {kubeAPIQPS: 1000, kubeAPIBurst: 1000}
batches:
  - name: web
    pods: 15 # The input's pods, from 15 to 20.
    secrets: {count: 300, sharing: batch}

variants:
  - {name: faulty, set: {expect: reproduced}}
  - {name: control, set: {expect: absent, batches.web.secrets.mount: projected}}

trials: 1
timeout: 5m
symptom: {metric: kubeletCPU, above: 5s}
