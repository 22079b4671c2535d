# It is found from the kubelet's timings of the runtime's calls.
when: The container runtime answers the kubelet, but slowly.
component: container runtime
stage: containers
summary: The container runtime is slow to answer the kubelet, which holds up {pods}.
check: kubectl get --raw /api/v1/nodes/{node}/proxy/metrics | grep -E '^kubelet_runtime_operations_duration_seconds_(sum|count)'
remedies:
  - do: Find what the runtime waits for. Look at the node's disk queue and CPU, and at how many containers it has, dead ones too.
    limit: A pod's start makes several calls in a row, and the kubelet asks for the status of changed pods one after another.
