apiVersion: podstall/v1
name: node-pressure
description: A node is short of memory, and takes no new pods.

# The injected fault: the kubelet's eviction threshold is so high that no node can meet it.
cluster:
  kubeletConfig:
    evictionHard: {memory.available: 99%}
batches:
  - name: web
    pods: 1 # The input's pods, from 1 to 5.
    after: 15s

variants:
  - {name: faulty, set: {expect: reproduced}}
  - {name: control, set: {expect: absent, cluster.kubeletConfig: null}}

trials: 1
timeout: 30s
symptom: {notReadyAfter: 25s}
