# A sandbox that failed to start is torn down too, so this gives way to that.
cause: stuck-terminating
outranks: [probe-failing]
messages:
  - match:
      - FailedKillPod
      - error killing pod
      - KillPodSandboxError
      - StopPodSandbox ... from runtime service failed
      - failed to destroy network for
    unless: ['code = NotFound']
examples:
  - text: 'Warning  FailedKillPod  5s (x20 over 4m)  kubelet  error killing pod: failed to "KillPodSandbox" for "1" with KillPodSandboxError: "failed to destroy network for sandbox"'
    says: [network plugin]
  - want: sandbox-failure
    text: |
      Warning  FailedCreatePodSandBox  4m                kubelet  Failed to create pod sandbox: plugin type="net" failed (add): down
      Warning  FailedKillPod           5s (x9 over 4m)   kubelet  error killing pod: failed to "KillPodSandbox" for "1" with KillPodSandboxError: "down"
