apiVersion: podstall/v1
name: bug-115817
description: A preStop hook hangs and SIGTERM is ignored, so the grace period doubles.
source: https://github.com/kubernetes/kubernetes/issues/115817
batches:
  - name: app
    programs: {main: {preStop: never, stopAfter: never}}
    podTemplate: {spec: {terminationGracePeriodSeconds: 25}}
steps:
  - {afterReady: app, at: 2s, do: delete-pods, batch: app}
variants:
  - {name: bad, set: {cluster.kubernetes: 1.25.3}}
  - {name: control, set: {cluster.kubernetes: 1.29.4}}
timeout: 70s
trials: 1
