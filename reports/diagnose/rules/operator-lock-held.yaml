when: >-
  One hold of a lock lasts 2 minutes, or outlasts five of a waiter's retries and is still going on. A lock shows only in its
  waiters: a hung holder with none is `unknown`, with its blocked call.
component: operator
stage: readiness
outranks: [readiness-gate-shut, stuck-terminating]
remedies:
  - name: restart-operator
    who: operator
    do: Restart the operator.
    limit: It clears the state and the evidence with it, and the fault can come back.
  - name: call-deadlines
    who: operator
    do: Give every call that a handler makes a deadline, and bound its retries by the clock.
    limit: It takes a change to the operator, and the call that hung may fail again.
    set: {operator.callTimeout: 10s}
  - name: lock-expiry
    who: operator
    do: Let the lock expire.
    limit: The old holder may still be at work, so two can overlap.
    set: {operator.lockExpiry: 20s}
