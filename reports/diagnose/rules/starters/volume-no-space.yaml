apiVersion: podstall/v1
name: volume-no-space
description: A secret does not fit in its volume.

# No fault is injected. A secret's volume is a tmpfs as large as the pod's memory limit, which is tiny
# here. Older kubelets size it differently, so the release is fixed.
cluster:
  kubernetes: 1.34.3
batches:
  - name: web
    pods: 1 # The input's pods, from 1 to 5.
    secrets: {count: 1, size: 100000}
    podTemplate:
      spec:
        containers: [{name: main, resources: {limits: {memory: 4Ki}}}]

variants:
  - {name: faulty, set: {expect: reproduced}}
  - {name: control, set: {expect: absent, batches.web.podTemplate: null}}

trials: 1
timeout: 30s
symptom: {notReadyAfter: 25s}
