apiVersion: podstall/v1
name: secrets-store-failed
description: A CSI driver cannot fetch the secrets of a volume.

# The injected fault: podstall's own driver fails with a message of the secrets-store driver, which
# does not run here.
batches:
  - name: web
    pods: 1 # The input's pods, from 1 to 5.
    secrets:
      count: 1 # The input's secrets, from 1 to 5.
      mount: csi
faults:
  - {target: csi, error: 'failed to mount secrets store objects for pod podstall/web-0, err: permission denied'}

variants:
  - {name: faulty, set: {expect: reproduced}}
  - {name: control, set: {expect: absent, faults.0.error: null}}

trials: 1
timeout: 30s
symptom: {notReadyAfter: 25s}
