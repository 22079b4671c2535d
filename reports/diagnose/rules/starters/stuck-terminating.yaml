apiVersion: podstall/v1
name: stuck-terminating
description: A deleted pod stays, as its volume cannot be unmounted.

# The injected fault: the CSI driver fails every unmount.
batches:
  - name: web
    pods: 1 # The input's pods, from 1 to 5.
    pvcs:
      count: 1 # The input's claims, from 1 to 3.
      driver: csi
steps:
  - {afterReady: web, do: delete-pods, batch: web}
faults:
  - {target: csi, match: {call: NodeUnpublishVolume}, error: target is busy}

variants:
  - {name: faulty, set: {expect: reproduced}}
  - {name: control, set: {expect: absent, faults.0.error: null}}

trials: 1
timeout: 45s
symptom: {notDeletedAfter: 35s}
