apiVersion: podstall/v1
name: csi-driver-missing
description: The CSI driver never registers on the node.

# The injected fault: the driver's registration with the kubelet fails.
batches:
  - name: web
    pods: 1 # The input's pods, from 1 to 5.
    pvcs:
      count: 1 # The input's claims, from 1 to 3.
      driver: csi
faults:
  - {target: csi, match: {call: Register}, error: the driver is not ready}

variants:
  - {name: faulty, set: {expect: reproduced}}
  - {name: control, set: {expect: absent, faults: null}}

trials: 1
timeout: 30s
symptom: {notReadyAfter: 25s}
