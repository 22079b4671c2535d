when: A lock is held as long as for `operator-lock-held`, and the owner's own handler is refused.
component: operator
stage: readiness
outranks: [readiness-gate-shut, stuck-terminating]
remedies:
  - name: restart-operator
  - do: Release the lock on every path out of the handler.
    limit: It needs a change to the operator. A deadline on calls does not help, as no call is running.
  - name: lock-expiry
sentences:
  operator-lock-leaked: |
    {{summary}} {{name .Lock}}'s lock in the operator has leaked: {{name .Owner}} has owned it for {{template "age" .}}, and
    its own handler is refused by it.
    {{template "lock" .}}
    {{evidence}} It looks the same if the pod was created again, and a handler of the earlier pod still holds the lock. That
    is more likely with MySQL's operator, whose code releases the lock on every path.
