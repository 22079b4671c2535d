apiVersion: podstall/v1
name: pvc-lookup-queue
description: The lookups for 120 claims pass one at a time through a limiter of 5 a second.
cluster: {kubernetes: 1.25.3}
batches:
  - name: db
    pods: 4
    pvcs: {count: 30}
trials: 1
timeout: 3m
