apiVersion: podstall/v1
name: kopf-worker-limit
description: With kopf's worker_limit below the number of objects, pods that wait for the first pod take all the workers, so it is never handled.
source: https://github.com/nolar/kopf/issues/1243

batches:
  - {name: db, pods: 3}

operator:
  manages: [db]
  retryDelay: 2s
  workerLimit: 2

# Pods 1 and 2 wait for pod 0 to create the group. Replacing it at once puts it
# behind them in kopf's queue.
steps:
  - {do: delete-pods, batch: db, pods: [0]}

variants:
  - name: reported
  - name: control
    set: {operator.workerLimit: 20}

trials: 1
timeout: 70s

symptom: {notReadyAfter: 1m, pods: 3}
