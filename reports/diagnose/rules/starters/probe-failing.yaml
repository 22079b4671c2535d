apiVersion: podstall/v1
name: probe-failing
description: A readiness probe never passes.

# The injected fault: the container fails every probe.
batches:
  - name: web
    pods: 1 # The input's pods, from 1 to 5.
    programs:
      main: {probe: readiness, passAfter: never}

variants:
  - {name: faulty, set: {expect: reproduced}}
  - {name: control, set: {expect: absent, batches.web.programs.main.passAfter: 0s}}

trials: 1
timeout: 30s
symptom: {notReadyAfter: 25s}
