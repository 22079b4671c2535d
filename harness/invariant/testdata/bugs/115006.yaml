apiVersion: podstall/v1
name: bug-115006
description: A restarted kubelet cannot read a running pod's claim, and unmounts its volume.
source: https://github.com/kubernetes/kubernetes/issues/115006
cluster: {kubernetes: 1.34.3}
batches:
  - {name: app, pvcs: {count: 1, driver: csi}}
faults:
  - {target: api, match: {client: kubelet, verb: get, resource: persistentvolumeclaims}, error: 500, at: 20s, for: 25s}
steps:
  - {at: 21s, do: restart-kubelet}
  - {at: 48s, do: wait}
variants:
  - {name: bad}
  - {name: control, set: {faults.0.error: null}}
timeout: 20s
trials: 1
