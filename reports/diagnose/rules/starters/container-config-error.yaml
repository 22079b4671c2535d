apiVersion: podstall/v1
name: container-config-error
description: A pod forbids root, and asks to run as root.

# No fault is injected. The pod's own settings contradict each other.
batches:
  - name: web
    pods: 1 # The input's pods, from 1 to 5.
    podTemplate:
      spec:
        securityContext: {runAsNonRoot: true, runAsUser: 0}

variants:
  - {name: faulty, set: {expect: reproduced}}
  - {name: control, set: {expect: absent, batches.web.podTemplate: null}}

trials: 1
timeout: 30s
symptom: {notReadyAfter: 25s}
