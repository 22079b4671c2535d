when: A node is short of memory, disk or process IDs.
component: node
scope: node
outranks: [evicted, admission-kubelet, node-not-ready]
messages:
  - match:
      - node status MemoryPressure=True
      - node status DiskPressure=True
      - node status PIDPressure=True
      - EvictionThresholdMet
      - Attempting to reclaim
      - must evict pod(s) to reclaim
      - 'Eviction manager: pods ranked for eviction'
summary: The node is short of memory, disk or process IDs, so its kubelet evicts pods and takes no new ones.
check: kubectl describe node {node}
variants:
  - match: [DiskPressure, ephemeral-storage, imagefs, nodefs, inodes]
    says: It is short of disk.
    remedies:
      - do: Look at df -h and df -i on the node. Free or add space, and give the pods that fill it an ephemeral-storage limit.
        limit: The condition stays for 5 minutes after that by default.
  - match: [MemoryPressure, memory]
    says: It is short of memory.
    remedies:
      - do: Set the pods' memory requests to what they use, and reserve memory for the system with systemReserved.
        limit: The scheduler counts requests and not use, so it overfills a node whose pods request too little.
remedies:
  - do: Read the node's conditions for the resource, and find what uses it up.
    limit: The condition stays for 5 minutes after that by default.
examples:
  - text: 'Warning  EvictionThresholdMet  20s (x30 over 9m)  kubelet  Attempting to reclaim ephemeral-storage'
    says: [short of disk]
