apiVersion: podstall/v1
name: missing-object
description: Pods mount a secret that does not exist.

# No fault is injected. In the control, the secret is optional.
batches:
  - name: web
    pods: 1 # The input's pods, from 1 to 5.
    podTemplate:
      spec:
        volumes: [{name: absent, secret: {secretName: absent}}]
        containers: [{name: main, volumeMounts: [{name: absent, mountPath: /absent}]}]

variants:
  - {name: faulty, set: {expect: reproduced}}
  - {name: control, set: {expect: absent, batches.web.podTemplate.spec.volumes: [{name: absent, secret: {secretName: absent, optional: true}}]}}

trials: 1
timeout: 30s
symptom: {notReadyAfter: 25s}
