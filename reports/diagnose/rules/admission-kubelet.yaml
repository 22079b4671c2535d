# The pod exists and has a node, whose kubelet then fails it for good.
cause: admission-failed
component: kubelet
messages:
  - match:
      - Pod was rejected
      - Failed to admit pod
      - UnexpectedAdmissionError
      - TopologyAffinityError
      - SMTAlignmentError
      - SysctlForbidden
      - 'forbidden sysctl: '
      - OutOfcpu
      - pod status OutOfmemory
      - Warning OutOfmemory
      - 'reason: OutOfmemory'
      - OutOfpods
      - OutOfephemeral-storage
      - Node didn't have enough resource
      - Allocate failed due to
      - Predicate {name} failed
      - pod status NodeAffinity
      - pod status MatchNodeSelector
      - PodOSNotSupported
      - The node had condition
summary: The kubelet refuses to run {pods}.
check: kubectl describe pod {pod}
variants:
  - match: [sysctl]
    says: The pod sets a sysctl that this kubelet does not allow.
    remedies:
      - {do: "Remove it, or add it to allowedUnsafeSysctls on some nodes and select those.", limit: "The scheduler does not know of that list, so a controller keeps creating pods that fail."}
  - match: [Allocate failed, UnexpectedAdmissionError]
    says: The node could not allocate a device or CPUs that it had advertised.
    remedies:
      - {do: "Check the device plugin on that node, and delete the failed pod.", limit: "After a reboot, pods are admitted before the plugin has registered."}
  - match: [TopologyAffinityError, Topology locality, SMTAlignmentError]
    says: The node has the resources, but not in the alignment that its policy demands.
    remedies:
      - {do: "Size the pod to whole cores within one NUMA node, or relax the kubelet's policy.", limit: The default scheduler does not see that alignment.}
  - match: [The node had condition]
    says: The node is short of disk, memory or processes, and takes no new pods.
    remedies:
      - {do: Free the resource that the node's condition names., limit: The condition stays for 5 minutes after that by default.}
remedies:
  - do: Delete the failed pod. If it recurs, find why the scheduler and the kubelet disagree, such as a pod with nodeName, a second scheduler, a static pod, or labels that changed.
    limit: A refused pod is never tried again, and only a controller replaces it.
examples:
  - text: web-0   0/1   OutOfcpu   0   3m
    says: [kubelet refuses]
  - text: 'Warning  UnexpectedAdmissionError  1m  kubelet  Allocate failed due to no healthy devices present; cannot allocate unhealthy devices example.invalid/gpu, which is unexpected'
    says: [device plugin]
