when: Handlers have stopped, and a thread dump shows every thread free.
component: operator
stage: readiness
outranks: [readiness-gate-shut, stuck-terminating]
remedies:
  - name: restart-operator
  - name: watch-timeout
    who: operator
    do: Set settings.watching.client_timeout and server_timeout, so that a silent watch is opened again.
    limit: Events still wait until the timeout comes.
    set: {operator.watchTimeout: 10s}
sentences:
  operator-silent: |
    {{summary}} The operator gets no pod events: its threads are free, yet no handler has run for {{atLeast .}}.
    {{evidence}} The thread dump has {{count facts.Operator.Free "thread"}} waiting for work, and none at work.
    {{template "waits"}} {{quote facts.Operator.HandledLine}}
    {{rulesOut "operator-pool-starved"}} its threads are free
    {{rulesOut "operator-lock-held"}} no thread is in a handler, and waiters for a lock would go on retrying
    {{check}} py-spy dump --pid OPERATOR_PID
