apiVersion: podstall/v1
name: bug-115459
description: A pod that is deleted while it waits for a ConfigMap stays until its mount times out.
source: https://github.com/kubernetes/kubernetes/issues/115459
batches:
  - {name: app, after: 3s, configMaps: {count: 1}}
steps:
  - {do: delete-objects, batch: app, of: configMaps}
  - {at: 10s, do: delete-pods, batch: app}
variants:
  - {name: bad, set: {cluster.kubernetes: 1.25.3}}
  - {name: control, set: {cluster.kubernetes: 1.29.4}}
timeout: 50s
trials: 1
