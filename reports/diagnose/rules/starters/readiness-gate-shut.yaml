apiVersion: podstall/v1
name: readiness-gate-shut
description: Pods have a readiness gate that nothing opens.

# No fault is injected. The controller that should open the gate is absent.
batches:
  - name: web
    pods: 1 # The input's pods, from 1 to 5.
    podTemplate:
      spec:
        readinessGates: [{conditionType: example.invalid/nobody}]

variants:
  - {name: faulty, set: {expect: reproduced}}
  - {name: control, set: {expect: absent, batches.web.podTemplate: null}}

trials: 1
timeout: 30s
symptom: {notReadyAfter: 25s}
