apiVersion: podstall/v1
name: bug-110309
description: A readiness probe fails after SIGTERM, and the pod stays Ready.
source: https://github.com/kubernetes/kubernetes/issues/110309
batches:
  - name: app
    programs: {main: {probe: readiness, stopAfter: 40s}}
    podTemplate: {spec: {terminationGracePeriodSeconds: 60}}
steps:
  - {afterReady: app, at: 2s, do: delete-pods, batch: app}
variants:
  - {name: bad, set: {cluster.kubernetes: 1.23.6}}
  - {name: control, set: {cluster.kubernetes: 1.25.3}}
timeout: 70s
trials: 1
