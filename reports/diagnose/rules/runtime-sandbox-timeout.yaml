cause: runtime-unresponsive
component: container runtime or network plugin
stage: sandbox
messages:
  - match:
      - sandbox ... code = DeadlineExceeded desc = context deadline exceeded
      - 'sandbox ... operation timeout: context deadline exceeded'
      - failed to reserve sandbox name
      - sandbox ... code = 4 desc = context deadline exceeded
      - error reserving pod name
      - Creation of sandbox ... not yet finished
      - sandbox ... timing out in CRI-O due to system load
    # These name the step that hung, or are about a sandbox's end.
    unless: [network, sandbox image, pulling image, KillPodSandbox, StopPodSandbox, stop sandbox, PodSandboxStatus, ListPodSandbox]
summary: The request for a sandbox for {pods} times out. The runtime's log shows whether it waits for the network plugin.
examples:
  - text: 'Warning  FailedCreatePodSandBox  1m (x3 over 9m)  kubelet  Failed to create pod sandbox: rpc error: code = DeadlineExceeded desc = context deadline exceeded'
  - text: 'Failed to create pod sandbox: rpc error: code = Unknown desc = failed to reserve sandbox name "web_a_1_0": name "web_a_1_0" is reserved for "2"'
    says: [name taken]
