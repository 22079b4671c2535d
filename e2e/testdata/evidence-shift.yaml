apiVersion: podstall/v1
name: evidence-shift
description: Pods keep starting for long enough to meet every periodic reading.
cluster: {kubernetes: 1.34.3}
batches:
  - name: web
    pods: 25
    rate: 1
    secrets: {count: 5}
trials: 4
timeout: 1m
