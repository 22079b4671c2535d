when: The scheduler finds no node.
component: kube-scheduler
stage: scheduling
messages:
  - match:
      - FailedScheduling
      - 0/{count} nodes are available
      - 'nodes are available: '
      - No nodes are available that
      - Insufficient cpu
      - PersistentVolumeClaim is not bound
      - no nodes available to schedule
      - Unable to schedule pod
      - failed to fit in any node
      - fit failure on node
      - fit failure summary on nodes
      - '{count} Insufficient memory,'
      - 'Insufficient nvidia.com/'
      - 'Failed to schedule pod, '
      # Karpenter's.
      - could not schedule pod
      - pod status Unschedulable
      - 'reason: Unschedulable'
      - '"reason": "Unschedulable"'
      - SchedulingGated
      - 'Unschedulable: 0/'
      - tasks in gang unschedulable
      - non-empty scheduling gates
      - pod has unbound ... PersistentVolumeClaims
      - node(s) had
      - node(s) didn't
      - didn't trigger scale-up
    unless: [skip schedule deleting pod]
summary: The scheduler found no node that fits {pods}.
check: kubectl describe pod {pod}
rulesOut:
  - {cause: kubelet-api-throttling, why: no kubelet is involved until the pod has a node}
# A message counts the nodes that failed each test. Taints and selectors come
# last here, as most clusters have some nodes that a pod was never meant for.
variants:
  - match: [SchedulingGated, scheduling gates]
    component: the gate's controller
    summary: A scheduling gate keeps {pods} from being scheduled.
    says: The scheduler does not look at a pod until spec.schedulingGates is empty.
    remedies:
      - do: Read the gate's name, and see why the controller or queue that owns it has not removed it.
        limit: Removing it by hand skips whatever quota or check it enforces.
  - match: [pod has unbound, is not bound, "didn't find available persistent volumes"]
    says: A claim of the pod has no volume yet, and the claim's own events say why.
    check: kubectl describe pvc -n {namespace}
    remedies:
      - do: Check that the claim's StorageClass exists and its provisioner runs, or create a PersistentVolume of that class, size and access mode.
        limit: More nodes do not help.
  - match: [volume node affinity conflict, no available volume zone, "PersistentVolume's node affinity"]
    says: The pod's volume lies in a zone, or on a node, that has no room for the pod.
    remedies:
      - do: Make room or add a node where the volume is. Give new volumes a class with the binding mode WaitForFirstConsumer.
        limit: A volume that exists does not move.
  - match: [exceed max volume count]
    says: The nodes have as many volumes as they can attach.
    remedies:
      - {do: "Add nodes, or use a machine type that takes more disks.", limit: Larger nodes often take no more disks than small ones.}
  - match: ['Insufficient {vendor}/']
    says: No node has enough of a device free.
    remedies:
      - do: Check that the device plugin runs on the nodes that have the device, and that their allocatable resources list it.
        limit: A device is not shared, so each request takes a whole one.
  - match: [Insufficient cpu, Insufficient memory, Insufficient ephemeral-storage, Insufficient hugepages]
    says: On the nodes that this pod may use, the requests of other pods leave too little capacity for it.
    remedies:
      - do: Lower the pod's requests or those of its neighbours, or add a node that is large enough.
        limit: The scheduler counts requests and not use, so an idle node can be full. A DaemonSet's pod needs a priority that lets it preempt.
  - match: [Too many pods, Insufficient pods]
    says: The nodes run as many pods as they allow.
    remedies:
      - {do: "Add nodes, or raise the kubelet's maxPods.", limit: Each pod also needs an address from the node's range or interfaces.}
  - match: [free ports]
    says: Another pod has the same hostPort on every node that would fit.
    remedies:
      - {do: "Drop the hostPort, or run no more replicas than nodes and update with maxSurge 0.", limit: "With hostNetwork, every containerPort is a hostPort."}
  - match: [anti-affinity, pod affinity, topology spread]
    says: The pod's affinity or topology spread rules exclude every node.
    remedies:
      - do: Add a node in a domain that the rule allows, or make the rule a preference.
        limit: A rolling update needs room for one more pod than there are replicas, unless maxSurge is 0.
  - match: [node.kubernetes.io/, node.cloudprovider.kubernetes.io/, were unschedulable, were not ready, no nodes available]
    component: node
    says: The nodes are missing, cordoned or not healthy.
    check: kubectl describe nodes
    remedies:
      - do: Read the nodes' conditions, and repair or uncordon them.
        limit: Tolerating such a taint only moves the wait to the node.
  - match: [had taint, untolerated taint, node selector, node affinity]
    says: The pod's selector and tolerations fit no node.
    remedies:
      - do: Compare them with the nodes' labels and taints, and change one side.
        limit: A pod's selector cannot be edited, so change its controller's template.
remedies:
  - do: "Change what the scheduler's message names: requests, selectors, taints or claims; or add nodes."
    limit: The message gives only the first reason that each node failed.
examples:
  - text: 'Warning  FailedScheduling  2m  default-scheduler  0/4 nodes are available: 1 node(s) had untolerated taint {node-role.kubernetes.io/control-plane: }, 3 Insufficient cpu.'
    says: [counts requests]
  - text: '0/3 nodes are available: 3 pod has unbound immediate PersistentVolumeClaims.'
    says: [claim's own events]
  - text: web-0   0/1   SchedulingGated   0   9m
    says: [scheduling gate]
  - want: none
    text: |
      Warning  FailedScheduling  5m  default-scheduler  0/1 nodes are available: 1 Insufficient cpu.
      Normal   Scheduled         5m  default-scheduler  Successfully assigned a/web-0 to node-1
      Normal   Started           5m  kubelet            Started container main
  - want: none
    text: |
      All three nodes are available.
      web-0   1/1   Running   0   9m
