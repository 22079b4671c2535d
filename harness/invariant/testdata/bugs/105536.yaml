apiVersion: podstall/v1
name: bug-105536
description: A pod with a CSI claim is removed during a reboot, and its folder stays.
source: https://github.com/kubernetes/kubernetes/issues/105536
batches:
  - {name: app, pvcs: {count: 1, driver: csi}}
steps:
  - {afterReady: app, at: 5s, do: reboot-node, down: 4s}
  - {afterReady: app, at: 7s, do: delete-pods, batch: app, force: true}
  - {afterReady: app, at: 85s, do: wait}
variants:
  - {name: bad, set: {cluster.kubernetes: 1.25.3}}
  - {name: control, set: {cluster.kubernetes: 1.29.4}}
timeout: 60s
trials: 1
