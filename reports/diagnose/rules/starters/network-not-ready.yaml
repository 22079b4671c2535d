apiVersion: podstall/v1
name: network-not-ready
description: Pods get no sandbox, as the network plugin is not initialized.

# The injected fault: the network plugin fails with containerd's message for a missing configuration.
# The node stays Ready, which it would not if the configuration were really missing.
batches:
  - name: web
    pods: 1 # The input's pods, from 1 to 5.
faults:
  - {target: cni, error: cni plugin not initialized}

variants:
  - {name: faulty, set: {expect: reproduced}}
  - {name: control, set: {expect: absent, faults.0.error: null}}

trials: 1
timeout: 30s
symptom: {notReadyAfter: 25s}
