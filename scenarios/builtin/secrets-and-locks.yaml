apiVersion: podstall/v1
name: secrets-and-locks
description: The same pods wait first for a throttled kubelet to fetch their secrets, then for a lock whose holder hangs (injected).

cluster:
  kubernetes: 1.22.4

batches:
  - name: shop-db
    pods: 3
    secrets: {count: 300, sharing: batch}

operator:
  manages: [shop-db]
  fault: {kind: hung-holder, pod: 1, first: true}

trials: 1
timeout: 5m

symptom: {notReadyAfter: 4m30s, pods: 2, log: busy. lock_owner=}
