apiVersion: podstall/v1
name: volume-ownership-slow
description: The kubelet gives a million files to a pod's fsGroup.

# No fault is injected. The control has no fsGroup.
batches:
  - name: web
    pvcs: {count: 1, driver: csi, files: 1000000}
    podTemplate:
      spec:
        securityContext: {fsGroup: 2000}

variants:
  - {name: faulty, set: {expect: reproduced}}
  - {name: control, set: {expect: absent, batches.web.podTemplate: null}}

trials: 1
timeout: 5m
symptom: {notReadyAfter: 10s}
