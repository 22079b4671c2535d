apiVersion: podstall/v1
name: unschedulable
description: Pods ask for more CPU than any node has.

# No fault is injected. A nodeSelector or an affinity that fits no node has the same effect.
batches:
  - name: web
    pods: 1 # The input's pods, from 1 to 5.
    podTemplate:
      spec:
        containers: [{name: main, resources: {requests: {cpu: "10000"}}}]

variants:
  - {name: faulty, set: {expect: reproduced}}
  - {name: control, set: {expect: absent, batches.web.podTemplate: null}}

trials: 1
timeout: 22s
symptom: {notReadyAfter: 20s}
