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
sentences:
  operator-pool-starved: |
    {{summary}} The operator has no thread left for its handlers:
    {{if eq facts.Operator.Busy 1}}its only one is{{else}}all {{facts.Operator.Busy}} are{{end}} blocked
    {{- with .}}, and no handler has returned for {{atLeast .}}{{end}}.
    {{template "threads"}} {{template "waits"}} {{quote facts.Operator.HandledLine}}
    {{rulesOut "operator-silent"}} with a silent watch the threads would be free
    {{check}} py-spy dump --pid OPERATOR_PID
