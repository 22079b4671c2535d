apiVersion: podstall/v1
name: probe-slow
description: Pods run long before their readiness probe first looks at them.

# No fault is injected. The container is ready at once, and its probe has an initial delay of 30 s.
batches:
  - name: web
    pods: 1 # The input's pods, from 1 to 5.
    programs:
      main: {probe: readiness}
    podTemplate:
      spec:
        containers: [{name: main, readinessProbe: {initialDelaySeconds: 30}}]

variants:
  - {name: faulty, set: {expect: reproduced}}
  - {name: control, set: {expect: absent, batches.web.podTemplate: null}}

trials: 1
timeout: 1m
symptom: {notReadyAfter: 25s}
