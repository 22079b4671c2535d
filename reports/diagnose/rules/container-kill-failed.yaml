# A container that cannot be stopped fails its probes too, for as long as it hangs.
cause: stuck-terminating
stage: termination
outranks: [probe-restart, sandbox-teardown]
messages:
  - match:
      - KillContainerError
      - error killing pod ... KillContainer
      - StopContainer ... from runtime service failed
      - Container termination failed with gracePeriod
      - did not receive an exit event
    unless: ['code = NotFound', No such container]
examples:
  - text: 'Warning  FailedKillPod  1m (x9 over 20m)  kubelet  error killing pod: failed to "KillContainer" for "main" with KillContainerError: "rpc error: code = DeadlineExceeded desc = context deadline exceeded"'
    says: [cannot stop a container]
  - text: |
      Normal   Killing        20m (x900 over 2d)  kubelet  Container main failed liveness probe, will be restarted
      Warning  FailedKillPod  9s (x40 over 19m)   kubelet  error killing pod: [failed to "KillContainer" for "main" with KillContainerError: "down", failed to "KillPodSandbox" for "1" with KillPodSandboxError: "down"]
    says: [cannot stop a container]
