cause: unknown
stage: sandbox
messages:
  - match: [SandboxChanged, Pod sandbox changed]
    # A node's reboot gives each pod one or two.
    minCount: 3
summary: The sandbox of {pods} keeps being recreated, and this message does not say why.
check: kubectl describe pod {pod}
next:
  - ask: Give the runtime's log from that node, which says whether the sandbox failed to start or was stopped.
  - ask: If running pods lose theirs, compare the cgroup drivers of the kubelet and the runtime, and look for kills in dmesg.
examples:
  - text: Normal  SandboxChanged  8s (x40 over 9m)  kubelet  Pod sandbox changed, it will be killed and re-created.
