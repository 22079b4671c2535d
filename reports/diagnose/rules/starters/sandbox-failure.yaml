apiVersion: podstall/v1
name: sandbox-failure
description: The network plugin has no address to give.

# The injected fault: the network plugin fails for every new sandbox.
batches:
  - name: web
    pods: 1 # The input's pods, from 1 to 5.
faults:
  - {target: cni, error: no addresses left}

variants:
  - {name: faulty, set: {expect: reproduced}}
  - {name: control, set: {expect: absent, faults.0.error: null}}

trials: 1
timeout: 30s
symptom: {notReadyAfter: 25s}
