# It also takes each warning that no other rule knows.
when: >-
  A pod never became ready, or took 30 s to start on a machine that was not saturated, or a warning is current or recurs, and the
  evidence fits no cause. It quotes what it saw, and `next` says what to collect.
summary: There is a warning about {pods} that no rule recognizes; start with the quoted line.
check: kubectl describe pod {pod}
next:
  - ask: Give the pod's state and all of its events (kubectl describe pod), which say at which step it waits.
    lacking: events
  - ask: Read the log of the component that reported the warning, for the same time.
