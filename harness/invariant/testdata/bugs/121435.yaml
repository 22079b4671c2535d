apiVersion: podstall/v1
name: bug-121435
description: A pod that is deleted during a slow pull stays, and its container starts later.
source: https://github.com/kubernetes/kubernetes/issues/121435
cluster: {kubernetes: 1.34.3}
batches:
  - {name: app, image: {size: 6Mi}, podTemplate: {spec: {terminationGracePeriodSeconds: 5}}}
faults:
  - {target: registry, bandwidth: 128Ki}
steps:
  - {at: 5s, do: delete-pods, batch: app}
variants:
  - {name: bad}
  - {name: control, set: {faults.0.bandwidth: 100Mi}}
timeout: 60s
trials: 1
