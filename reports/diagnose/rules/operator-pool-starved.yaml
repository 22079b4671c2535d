when: Handlers have stopped, and a thread dump shows every thread blocked.
component: operator
stage: readiness
outranks: [readiness-gate-shut, stuck-terminating]
remedies:
  - name: call-deadlines
  - name: more-workers
    who: operator
    do: Raise settings.execution.max_workers.
    limit: Threads that never return fill a larger pool too, only later.
    set: {operator.workers: 32}
  - name: restart-operator
