when: >-
  The kubelet used half a core or more while pods waited, and the limiter does not account for the wait. A kubelet that
  other work starves of CPU is not blamed.
component: kubelet
stage: volumes
scope: node
phases: [volumes]
remedies:
  - name: projected-volume
    who: workload
    do: "Use fewer volumes: each secret volume is a mount of its own, and one projected volume can hold them all."
    limit: Each object is still fetched once.
    set: {batches.*.secrets.mount: projected, batches.*.configMaps.mount: projected}
  - do: Start fewer pods at once on a node, or give the kubelet more CPU.
    limit: The cost of each mount grows with the mount table, and more cores do not help its serial loops.
