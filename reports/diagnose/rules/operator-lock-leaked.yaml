when: A lock is held as long as for `operator-lock-held`, and the owner's own handler is refused.
component: operator
stage: readiness
outranks: [readiness-gate-shut, stuck-terminating]
remedies:
  - name: restart-operator
  - do: Release the lock on every path out of the handler.
    limit: It takes a change to the operator. A deadline on calls does not help, as no call is running.
  - name: lock-expiry
