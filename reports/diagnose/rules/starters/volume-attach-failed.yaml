apiVersion: podstall/v1
name: volume-attach-failed
description: The CSI driver cannot attach a volume.

# The injected fault: the CSI driver fails every attach call.
batches:
  - name: web
    pods: 1 # The input's pods, from 1 to 5.
    pvcs:
      count: 1 # The input's claims, from 1 to 3.
      driver: csi
faults:
  - {target: csi, match: {call: ControllerPublishVolume}, error: the disk is busy}

variants:
  - {name: faulty, set: {expect: reproduced}}
  - {name: control, set: {expect: absent, faults.0.error: null}}

trials: 1
timeout: 40s
symptom: {notReadyAfter: 35s}
