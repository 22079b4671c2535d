when: The kubelet evicted a pod, because its node or its own limit ran out of disk or memory.
component: node
outranks: [container-crashing]
messages:
  - match:
      - The node was low on resource
      - pod status Evicted
      - ephemeral local storage usage exceeds
      - exceeded its local ephemeral storage limit
      - Usage of EmptyDir volume
summary: The kubelet evicted {pods}.
check: kubectl describe node {node}
variants:
  - match: [storage usage exceeds, ephemeral storage limit, Usage of EmptyDir volume]
    component: workload
    says: The pod wrote more than its own limit allows.
    remedies:
      - {do: "Raise its ephemeral-storage limit or the volume's sizeLimit, or write less.", limit: Its logs count too.}
  - match: [The node was low on resource]
    says: The node ran short of the resource that the message names.
    remedies:
      - do: Find what uses it up on the node, and give the pods requests that match their use.
        limit: Pods that use more than they request are evicted first, so the evicted pod need not be the one at fault.
remedies:
  - do: Read the pod's status.message for the resource and for who used it.
    limit: An evicted pod never starts again, so look at the one that replaced it.
examples:
  - text: 'Warning  Evicted  2m  kubelet  The node was low on resource: memory. Container main was using 900Mi, which exceeds its request of 0.'
    says: [node ran short]
