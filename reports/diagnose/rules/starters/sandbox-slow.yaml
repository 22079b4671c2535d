apiVersion: podstall/v1
name: sandbox-slow
description: The network plugin takes long to connect a pod.

# The injected fault: the network plugin takes 25 s for each sandbox.
batches:
  - name: web
    pods: 1 # The input's pods, from 1 to 5.
faults:
  - {target: cni, delay: 25s}

variants:
  - {name: faulty, set: {expect: reproduced}}
  - {name: control, set: {expect: absent, faults.0.delay: 0s}}

trials: 1
timeout: 1m
symptom: {notReadyAfter: 20s}
