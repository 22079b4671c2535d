apiVersion: podstall/v1
name: mysql-lock-remedies
description: Compares a deadline, an expiring lock, a restart and a larger pool as remedies for a lock holder that hangs (injected).
source: https://bugs.mysql.com/bug.php?id=117768

batches:
  - {name: shop-db, pods: 3}

operator:
  manages: [shop-db]
  fault: {kind: hung-holder, member: recovering, pod: 1, recreated: true, first: true}

steps:
  - {afterReady: shop-db, at: 2s, do: delete-pods, batch: shop-db, pods: [0, 1]}

variants:
  - name: no-remedy
  - name: call-deadline
    set: {operator.callTimeout: 20s}
  - name: lock-expiry
    set: {operator.lockExpiry: 20s}
  - name: larger-pool
    set: {operator.workers: 32}
  - name: restart
    set:
      steps:
        - {afterReady: shop-db, at: 2s, do: delete-pods, batch: shop-db, pods: [0, 1]}
        - {afterReady: shop-db, at: 75s, do: restart-operator}
  # The same hung call, but the server is ONLINE, so the monitor opens its gate.
  - name: member-online
    set: {operator.fault.member: online}

  # The cost of the first two: nothing is wrong here, but joins take longer than the limit.
  - name: slow-joins
    set: {operator.fault.kind: none, operator.holdLock: 12s, steps: []}
  - name: slow-joins-call-deadline
    set: {operator.fault.kind: none, operator.holdLock: 12s, steps: [], operator.callTimeout: 5s}
  - name: slow-joins-lock-expiry
    set: {operator.fault.kind: none, operator.holdLock: 12s, steps: [], operator.lockExpiry: 5s}

trials: 1
timeout: 3m

symptom: {notReadyAfter: 2m30s}
