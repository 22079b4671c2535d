# The injected fault: in podstall's mock operator, a join under the lock waits for a server that
# stays RECOVERING.
builtin: mysql-lock
variants:
  - {name: faulty, set: {expect: reproduced}}
  - {name: control, set: {expect: absent, operator.fault.kind: none}}
