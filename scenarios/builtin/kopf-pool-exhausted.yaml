apiVersion: podstall/v1
name: kopf-pool-exhausted
description: Once long handlers (injected) fill the thread pool, other objects' handlers never start, and nothing is logged.
source: https://github.com/nolar/kopf/pull/894

batches:
  - {name: first, pods: 1}
  - {name: second, pods: 1}
  - {name: latecomer, pods: 1, after: 45s}

operator:
  manages: [first, second, latecomer]
  workers: 2
  fault: {kind: hung-holder, batches: [first, second]}

variants:
  - name: reported
  - name: one-more-thread
    set: {operator.workers: 3}

trials: 1
timeout: 75s

symptom: {notReadyAfter: 1m, batch: latecomer}
