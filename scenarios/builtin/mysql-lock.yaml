apiVersion: podstall/v1
name: mysql-lock
description: Two recreated pods of each database stay at 1/2 readiness gates while they wait for a lock whose holder hangs (injected).
source: https://bugs.mysql.com/bug.php?id=117768

# For a run ten times as fast:
#   --set operator.retryDelay=1s --set symptom.notReadyAfter=25s --set timeout=45s

batches:
  - {name: shop-db, pods: 3}
  - {name: ledger-db, pods: 3}

operator:
  manages: [shop-db, ledger-db]
  # The report shows that pod 1 held each lock. It cannot show why. The likeliest
  # cause is injected here: its server stays RECOVERING, and the join waits for it.
  fault: {kind: hung-holder, member: recovering, pod: 1, recreated: true, first: true}

steps:
  - {afterReady: shop-db, at: 2s, do: delete-pods, batch: shop-db, pods: [0, 1]}
  - {afterReady: ledger-db, at: 2s, do: delete-pods, batch: ledger-db, pods: [0, 1]}

trials: 1
timeout: 3m

# Three healthy pods all get the lock within about a minute.
symptom: {notReadyAfter: 2m, pods: 4, log: busy. lock_owner=}
