cause: unknown
messages:
  - match:
      - The node was low on resource
      - pod status Evicted
      - ephemeral local storage usage exceeds
      - exceeded its local ephemeral storage limit
      - Usage of EmptyDir volume
summary: The kubelet evicted {pods}, as the node or the pod's own limit ran out of disk or memory.
check: kubectl describe node {node}
next:
  - ask: Read the pod's status.message for the resource and for who used it. An evicted pod never starts again, so look at the one that replaced it.
examples:
  - text: 'Warning  Evicted  2m  kubelet  The node was low on resource: memory. Container main was using 900Mi, which exceeds its request of 0.'
