apiVersion: podstall/v1
name: operator-lock-leaked
description: An operator's handler fails without releasing its lock, and pods stay at 1/2 readiness gates.

# The injected fault: in podstall's mock operator, the handler of pod 1 leaks the lock. The mock runs
# ten times as fast as the real one.
batches:
  - name: db
    pods: 3 # The input's pods, from 3 to 5.
operator:
  manages: [db]
  retryDelay: 1s
  fault: {kind: leaked-lock, pod: 1, first: true}

variants:
  - {name: faulty, set: {expect: reproduced}}
  - {name: control, set: {expect: absent, operator.fault.kind: none}}

trials: 1
timeout: 45s
symptom: {notReadyAfter: 40s}
