apiVersion: podstall/v1
name: volume-mount-failed
description: The CSI driver cannot mount a volume.

# The injected fault: the CSI driver fails every NodePublishVolume call.
batches:
  - name: web
    pods: 1 # The input's pods, from 1 to 5.
    pvcs:
      count: 1 # The input's claims, from 1 to 3.
      driver: csi
faults:
  - {target: csi, error: the disk does not answer}

variants:
  - {name: faulty, set: {expect: reproduced}}
  - {name: control, set: {expect: absent, faults.0.error: null}}

trials: 1
timeout: 30s
symptom: {notReadyAfter: 25s}
