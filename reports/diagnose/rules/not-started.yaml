cause: unknown
messages:
  # What kubectl logs answers, and a pod's conditions where they are quoted alone.
  - match:
      - 'is waiting to start: '
      - containers with unready status
      - containers with incomplete status
      - 'Reason: ContainerCreating'
      # It may be the hook of a start or of a stop.
      - lifecycle hook ... for Container ... failed
    unless: [pod status]
  - match: [Error syncing pod, FailedSync]
    unless: [context canceled]
    minCount: 4
summary: The containers of {pods} are not all running and ready, and this message does not say why.
check: kubectl describe pod {pod}
next:
  - {ask: "Give the pod's state and all of its events (kubectl describe pod), which say at which step it waits.", lacking: events}
  - {ask: Give the kubelet's log from that node., lacking: kubelet-log}
examples:
  - text: 'Error from server (BadRequest): container "main" in pod "web-0" is waiting to start: ContainerCreating'
  - want: container-config-error
    text: 'Error from server (BadRequest): container "main" in pod "web-0" is waiting to start: CreateContainerConfigError'
