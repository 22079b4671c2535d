apiVersion: podstall/v1
name: probe-hides-regression
# The shape that capture writes for a Deployment with initialDelaySeconds: 20.
batches:
  - name: web
    kind: Deployment
    programs: {main: {probe: readiness}}
    podTemplate:
      spec:
        containers: [{name: main, readinessProbe: {initialDelaySeconds: 20, periodSeconds: 10}}]
faults: [{target: cni, delay: 0s}]
variants:
  - {name: before}
  - {name: after, set: {faults.0.delay: 3s}}
trials: 6
timeout: 1m
gate: {metric: ready}
