# The scheduler looks a claim up before any kubelet does.
cause: missing-object
stage: scheduling
outranks: [unschedulable]
messages:
  - match: ['persistentvolumeclaim "{name}" not found']
    subject: persistentvolumeclaim {name}
    unless: [Error from server]
examples:
  - text: 'Warning  FailedScheduling  4m  default-scheduler  0/3 nodes are available: persistentvolumeclaim "data" not found. preemption: 0/3 nodes are available: 3 Preemption is not helpful for scheduling.'
    says: [persistentvolumeclaim data]
