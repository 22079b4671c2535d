apiVersion: podstall/v1
name: node-pressure
description: A node is short of memory, so its kubelet evicts pods.

# The injected fault: the kubelet's eviction threshold is so high that the node is short of memory as
# soon as its pods use some. The kubelet looks every 10 s.
cluster:
  kubeletConfig:
    evictionHard: {allocatableMemory.available: 99.9995%}
batches:
  - name: web
    pods: 4 # The input's pods, from 4 to 8.
steps:
  - {at: 30s, do: wait}

variants:
  - {name: faulty, set: {expect: reproduced}}
  - {name: control, set: {expect: absent, cluster.kubeletConfig: null}}

trials: 1
timeout: 20s
symptom: {log: The node was low on resource}
