apiVersion: podstall/v1
name: one-pod
description: One pod with one secret starts, which shows that a set of versions works.
batches:
  - {name: pod, pods: 1, secrets: {count: 1}}
trials: 1
timeout: 2m
symptom: {notReadyAfter: 2m}
expect: absent
