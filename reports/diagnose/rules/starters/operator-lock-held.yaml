# The injected fault: in podstall's mock operator, a call under the lock never returns.
builtin: mysql-lock
variants:
  - {name: faulty, set: {expect: reproduced}}
  - {name: control, set: {expect: absent, operator.fault.kind: none}}
