apiVersion: podstall/v1
name: runtime-slow
description: The container runtime takes long to start a container.

# The injected fault: each of the kubelet's StartContainer calls takes 25 s.
batches:
  - name: web
    pods: 1 # The input's pods, from 1 to 5.
faults:
  - {target: runtime, match: {call: StartContainer}, delay: 25s}

variants:
  - {name: faulty, set: {expect: reproduced}}
  - {name: control, set: {expect: absent, faults.0.delay: 0s}}

trials: 1
timeout: 1m
symptom: {notReadyAfter: 20s}
