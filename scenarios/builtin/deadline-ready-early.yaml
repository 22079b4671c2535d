apiVersion: podstall/v1
name: deadline-ready-early
description: When a pod's deadline ends, a container whose startup probe never passed is shown as ready.

# This is a race: a probe must run between two syncs of the pod. The pods start 0.1 s apart, so that some of them hit it.
batches:
  - name: app
    pods: 10
    rate: 9
    programs:
      main: {probe: startup, passAfter: never, stopAfter: 3s}
    podTemplate:
      spec:
        activeDeadlineSeconds: 8
        containers:
          - {name: main, startupProbe: {failureThreshold: 600}}

variants:
  - name: deadline
  - name: deletion
    set:
      batches.app.podTemplate.spec.activeDeadlineSeconds: null
      steps: [{at: 8s, do: delete-pods, batch: app}]

trials: 2
timeout: 1m
symptom: {violates: order-kept/ready-early}
