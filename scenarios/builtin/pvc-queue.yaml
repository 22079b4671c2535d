apiVersion: podstall/v1
name: pvc-queue
description: About 200 claims on a node delay even the pods that have none.
source: https://github.com/kubernetes/kubernetes/issues/112209

# Each time it syncs a pod, the kubelet reads every one of its claims and volumes
# again, one request after another, at its own rate limit. A new pod's volumes
# wait their turn in the same loop.
batches:
  - name: holders
    pods: 7
    pvcs: {count: 30}
  # They arrive one by one, so each finds that loop at a different point.
  - name: bystanders
    pods: 4
    rate: 0.05
    afterReady: holders
    configMaps: {count: 1}

# The default limit rose from 5 to 50 requests a second in 1.27.
matrix:
  cluster.kubernetes: [1.25.3, 1.29.4]

trials: 3
timeout: 5m
symptom: {batch: bystanders, notReadyAfter: 20s}
