apiVersion: podstall/v1
name: init-containers-slow
description: Pods wait for their own init container.

# The injected fault: the init container runs for 30 s.
batches:
  - name: web
    pods: 1 # The input's pods, from 1 to 5.
    programs:
      setup: {exitAfter: 30s}
    podTemplate:
      spec:
        initContainers: [{name: setup}]

variants:
  - {name: faulty, set: {expect: reproduced}}
  - {name: control, set: {expect: absent, batches.web.programs.setup.exitAfter: 1s}}

trials: 1
timeout: 1m
symptom: {notReadyAfter: 25s}
