apiVersion: podstall/v1
name: volume-mount-slow
description: The CSI driver takes long to mount a volume.

# The injected fault: each NodePublishVolume call takes 25 s.
batches:
  - name: web
    pods: 1 # The input's pods, from 1 to 5.
    pvcs:
      count: 1 # The input's claims, from 1 to 3.
      driver: csi
faults:
  - {target: csi, delay: 25s}

variants:
  - {name: faulty, set: {expect: reproduced}}
  - {name: control, set: {expect: absent, faults.0.delay: 0s}}

trials: 1
timeout: 1m
symptom: {notReadyAfter: 20s}
