# A program that runs out of memory fails its probes first, so they do not outrank this.
cause: container-crashing
stage: readiness
outranks: [probe-restart]
messages:
  - match: [OOMKilled]
examples:
  - text: |
      State:          Waiting
        Reason:       CrashLoopBackOff
      Last State:     Terminated
        Reason:       OOMKilled
        Exit Code:    137
      Events:
        Warning  Unhealthy  2m (x9 over 8m)  kubelet  Liveness probe failed: context deadline exceeded
    says: [ran out of memory]
