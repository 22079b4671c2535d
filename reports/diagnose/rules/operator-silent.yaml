when: Handlers have stopped, and a thread dump shows every thread free.
component: operator
stage: readiness
outranks: [readiness-gate-shut, stuck-terminating]
remedies:
  - name: restart-operator
  - name: watch-timeout
    who: operator
    do: Set settings.watching.client_timeout and server_timeout, so that a mute watch is opened again.
    limit: Events still wait until the timeout comes.
    set: {operator.watchTimeout: 10s}
