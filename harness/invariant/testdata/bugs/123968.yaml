apiVersion: podstall/v1
name: bug-123968
description: A pod whose secret is gone stays Terminating once its kubelet has restarted.
source: https://github.com/kubernetes/kubernetes/issues/123968
batches:
  - {name: app, secrets: {count: 1}}
steps:
  - {afterReady: app, at: 2s, do: delete-objects, batch: app, of: secrets}
  - {afterReady: app, at: 4s, do: restart-kubelet}
  - {afterReady: app, at: 25s, do: delete-pods, batch: app}
variants:
  - {name: bad, set: {cluster.kubernetes: 1.23.6}}
  - {name: control, set: {cluster.kubernetes: 1.29.4}}
timeout: 70s
trials: 1
