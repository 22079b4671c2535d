apiVersion: podstall/v1
name: pool-starvation
description: One lock holder that hangs (injected) blocks all of the operator's threads, and an unrelated database never becomes ready.

batches:
  - {name: shop-db, pods: 7}
  - {name: ledger-db, pods: 3, afterReady: shop-db, after: 80s}

operator:
  manages: [shop-db, ledger-db]
  workers: 6
  fault: {kind: hung-holder, batches: [shop-db], pod: 1, recreated: true, first: true}

steps:
  - {afterReady: shop-db, at: 2s, do: delete-pods, batch: shop-db, pods: [0, 1]}
  # Any event on a member makes a handler wait for the lock inside a thread. These
  # five and the holder make six.
  - {afterReady: shop-db, at: 75s, do: touch-pods, batch: shop-db, pods: [2, 3, 4, 5, 6]}

variants:
  - name: six-threads
  - name: larger-pool
    set: {operator.workers: 32}

trials: 1
timeout: 3m

symptom: {notReadyAfter: 2m, batch: ledger-db}
