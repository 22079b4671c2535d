apiVersion: podstall/v1
name: bug-126543
description: The runtime refuses to start containers for a moment, and an init container is never tried again.
source: https://github.com/kubernetes/kubernetes/pull/126543
cluster: {kubeletConfig: {syncFrequency: 10s}}
batches:
  - name: app
    programs: {setup: {exitAfter: 1s}}
    podTemplate: {spec: {initContainers: [{name: setup}]}}
faults:
  - {target: runtime, match: {call: StartContainer}, error: runtime is briefly away, for: 6s}
variants:
  - {name: bad, set: {cluster.kubernetes: 1.30.3}}
  - {name: control, set: {cluster.kubernetes: 1.31.4}}
timeout: 70s
trials: 1
