apiVersion: podstall/v1
name: operator
description: Each fault of the mock operator, at a tenth of the real delays.
cluster: {kubernetes: 1.34.3}
batches:
  - {name: db, pods: 3}
operator:
  manages: [db]
  retryDelay: 1s
  # A lock shows only in its waiters, so pod 1 must not be the last to take it.
  fault: {kind: none, pod: 1, first: true}
trials: 1
timeout: 1m
