cause: unknown
component: operator
stage: readiness
check: py-spy dump --pid OPERATOR_PID
next:
  - ask: Give a dump of the operator's threads. If all are blocked, the cause is operator-pool-starved. If all are free, it is operator-silent.
sentences:
  unknown-operator: |
    {{summary}} The operator's handlers have not run for {{atLeast .}} though pods wait for them, which fits a starved pool,
    a blocked call and a silent watch alike.
    {{template "waits"}} {{quote facts.Operator.HandledLine}}
