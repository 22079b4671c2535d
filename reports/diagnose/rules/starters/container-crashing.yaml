apiVersion: podstall/v1
name: container-crashing
description: A container fails at once, again and again.

# The injected fault: the container exits with 1 in each of its first 20 runs.
batches:
  - name: web
    pods: 1 # The input's pods, from 1 to 5.
    programs:
      main: {probe: readiness, crashes: 20}

variants:
  - {name: faulty, set: {expect: reproduced}}
  - {name: control, set: {expect: absent, batches.web.programs.main.crashes: 0}}

trials: 1
timeout: 30s
symptom: {notReadyAfter: 25s}
