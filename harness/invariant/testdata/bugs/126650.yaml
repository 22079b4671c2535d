apiVersion: podstall/v1
name: bug-126650
description: After a reboot, the phase stays Running while init containers run again.
source: https://github.com/kubernetes/kubernetes/issues/126650
batches:
  - name: app
    programs: {setup: {exitAfter: 8s}}
    podTemplate: {spec: {initContainers: [{name: setup}]}}
steps:
  - {afterReady: app, at: 2s, do: reboot-node}
  - {afterReady: app, at: 30s, do: wait}
variants:
  - {name: bad, set: {cluster.kubernetes: 1.30.3}}
  - {name: control, set: {cluster.kubernetes: 1.32.2}}
timeout: 60s
trials: 1
