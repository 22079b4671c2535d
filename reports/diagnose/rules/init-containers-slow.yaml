# It is found from the times in the runtime's log.
when: A pod's own init containers take long.
component: workload
stage: containers
phases: [init containers]
summary: The init containers of {pods} take long to finish.
check: kubectl logs {pod} --all-containers --timestamps
remedies:
  - do: Read the init containers' logs for what they wait on, and join or drop those that need not run one after another.
    limit: The kubelet notices the end of each about a second late.
