when: A container keeps exiting, and the kubelet waits longer each time before it restarts it.
component: workload
# Each run starts, so only readiness shows that it is over.
stage: readiness
# It may be ready for a while between two crashes.
recurs: 2m
outranks: [probe-failing]
messages:
  - match:
      - CrashLoopBackOff
      - restarting failed container
      - Back-off restarting
      - Init:Error
      - pod status Error
      - pod status Terminated
      - FailedPostStartHook
      - PostStartHookError
      - exec format error
summary: A container of {pods} keeps exiting.
check: kubectl logs {pod} --all-containers --previous
rulesOut:
  - {cause: image-pull, why: the container has run}
variants:
  - match: [OOMKilled]
    says: The kernel killed it because it ran out of memory.
    remedies:
      - do: Raise its memory limit, or bound the program's heap below the limit.
        limit: If it was under its limit, the node itself ran out, and the requests there are too low. Its log will show no error.
  - match: [PostStartHook]
    says: Its postStart hook fails, and the kubelet then kills it.
    remedies:
      - {do: "Correct the hook, and let it wait for the program.", limit: "The hook runs at the same time as the program starts, and its output is not in the log."}
  - match: ['exit code 0', 'Reason: Completed']
    says: It exits without an error, and this pod's restartPolicy still restarts it.
    remedies:
      - {do: "Keep the program in the foreground, or run work that ends as a Job.", limit: A program that a failed liveness probe stops may exit with 0 too.}
  - match: [exit code 126, exit code 127, exec format error]
    says: Its command is absent, cannot be run, or is for another architecture.
    remedies:
      - {do: "Check the command, and the platform that the image was built for.", limit: A script with Windows line ends fails in the same way.}
  - match: [exit code 137, exit code 143]
    says: A signal ended it, so something outside the program stopped it.
    remedies:
      - {do: "Look for a failed liveness or startup probe in its events, and for a kill in dmesg on the node.", limit: Events are kept for an hour.}
  - match: ['pod status Init:']
    says: It is an init container, so the others have not started.
    remedies:
      - {do: Read that container's log by its name with -c., limit: "Restarts back off for up to 5 minutes; delete the pod to try at once."}
remedies:
  - do: Read the log of the previous run (kubectl logs --previous), and the exit code in its last state.
    limit: Restarts back off for up to 5 minutes; delete the pod to try at once.
examples:
  - text: web-0   0/1   Init:CrashLoopBackOff   4 (20s ago)   2m
    says: [init container]
  - text: |
      Warning  Unhealthy  2m (x6 over 9m)   kubelet  Readiness probe failed: dial tcp 192.0.2.4:80: connect: connection refused
      Warning  BackOff    5s (x30 over 9m)  kubelet  Back-off restarting failed container
