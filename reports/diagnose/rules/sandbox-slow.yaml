# It is found from the times in the runtime's log.
when: The runtime, or more often its network plugin, takes long to create the sandbox.
component: network plugin or container runtime
stage: sandbox
phases: [sandbox]
summary: The network plugin or the container runtime takes long to create a sandbox for {pods}.
check: kubectl get --raw /api/v1/nodes/{node}/proxy/metrics | grep -E '^kubelet_run_podsandbox_duration_seconds_(sum|count)'
rulesOut:
  - {cause: sandbox-failure, why: the time went into the request itself and not into retries}
remedies:
  - do: Read the log of the network plugin's agent on that node. It may wait for addresses, for the API server, or in a rate limit of its own.
    limit: A pod with hostNetwork needs no plugin. If such a pod is as slow, look at the runtime and its disk.
  - do: Start fewer pods at once on a node, if only bursts are slow.
    limit: The last pod starts no sooner, though each takes less time.
