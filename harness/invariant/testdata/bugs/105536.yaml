apiVersion: podstall/v1
name: bug-105536
description: A pod with a CSI claim is removed during a reboot, the driver comes back late, and the pod's folder stays.
source: https://github.com/kubernetes/kubernetes/issues/105536
batches:
  - {name: app, pvcs: {count: 1, driver: csi}}
faults:
  - {target: csi, match: {call: Register}, error: not up yet, when: {batch: app, event: ready}, at: 2s, for: 20s}
steps:
  - {afterReady: app, at: 5s, do: reboot-node, down: 4s}
  - {afterReady: app, at: 7s, do: delete-pods, batch: app, force: true}
  - {afterReady: app, at: 105s, do: wait}
variants:
  - {name: bad, set: {cluster.kubernetes: 1.23.6}}
  - {name: control, set: {cluster.kubernetes: 1.29.4}}
trials: 1
timeout: 60s
