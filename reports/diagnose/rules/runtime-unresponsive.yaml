when: The container runtime is down, or its calls time out.
component: container runtime
scope: node
outranks: [node-not-ready]
messages:
  - match:
      - pleg was last seen active {took} ago
      - PLEG is not healthy
      - container runtime is down
      - Container runtime not ready
      - Container runtime sanity check failed
      - 'GenericPLEG: Unable to retrieve pods'
      - Cannot connect to the Docker daemon
      - 'containerd.sock: connect: '
      - 'crio.sock: connect: '
      - ListPodSandbox ... from runtime service failed
      - ListContainers ... from runtime service failed
      - Version from runtime service failed
    # Every kubelet says the first as it starts, and then tries each runtime's socket for its statistics.
    unless: [pleg has yet to be successful, container factory]
  - match: [Status from runtime service failed ... DeadlineExceeded, PodSandboxStatus ... deadline exceeded, Ignoring events for pod ... deadline exceeded]
    minCount: 3
summary: The container runtime does not answer the kubelet.
check: time crictl pods; journalctl -u containerd -u crio -u docker -n 100
rulesOut:
  - {cause: kubelet-api-throttling, why: the kubelet's calls to the runtime do not pass its API limiter}
variants:
  - match: ['sock: connect: ', Cannot connect to the Docker daemon]
    says: Nothing listens on the runtime's socket.
    remedies:
      - do: See in the runtime's journal why it stopped, and that the kubelet's endpoint is the runtime's socket.
        limit: Containers keep running without it, but none can be started or stopped.
  - match: [larger than max]
    says: The node has so many containers that their list no longer fits in one answer.
    remedies:
      - {do: Remove dead containers and sandboxes with crictl., limit: They come back unless you stop what creates them so fast.}
  - match: [is reserved for, name is reserved, already in use by container, due to system load]
    says: The kubelet gave up on a call that the runtime still works on, so each new try finds the name taken.
    remedies:
      - do: Look at the node's disk, whose queue is the usual reason, and start fewer pods at once. If only sandboxes hang, look at the network plugin.
        limit: The reserved name is an effect, and removing it only starts the same slow call again.
      - do: Raise the kubelet's runtimeRequestTimeout, which is 2 minutes by default.
        limit: The start stays as slow, but is no longer thrown away.
remedies:
  - do: Find what the runtime waits for. Look at the node's disk queue, at processes in state D, at dead network mounts, and for one container on which crictl inspect hangs.
    limit: SIGUSR1 makes containerd, CRI-O and Docker dump their goroutines. Do that before a restart, which loses the evidence.
  - do: Cordon the node, and restart the runtime.
    limit: A process that hangs in the kernel stays until the node reboots.
examples:
  - text: 'Ready  False  KubeletNotReady  PLEG is not healthy: pleg was last seen active 9m2.5s ago; threshold is 3m0s'
  - want: none
    text: 'E0102 10:00:00.000000 1 kubelet.go:2345] "Skipping pod synchronization" err="[container runtime status check may not have completed yet, PLEG is not healthy: pleg has yet to be successful]"'
  - want: none
    text: 'Registration of the crio container factory failed: dial unix /var/run/crio/crio.sock: connect: no such file or directory'
