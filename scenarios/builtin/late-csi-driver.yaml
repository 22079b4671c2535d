apiVersion: podstall/v1
name: late-csi-driver
description: Pods that reach a new node before its CSI driver keep waiting long after the driver is ready.
source: https://github.com/Azure/secrets-store-csi-driver-provider-azure/issues/759

# Each failed mount doubles the wait for the next, and the driver's arrival does
# not cut it short: after a try at about 32 s, the next is at 64 s. The report's
# pods sometimes never started, which this does not show.
batches:
  - name: web
    pods: 2
    secrets: {count: 1, mount: csi}
faults:
  - {target: csi, match: {call: Register}, delay: 38s}

variants:
  - {name: pods-first, set: {expect: reproduced}}
  # This models a taint that keeps pods off the node until its driver is there.
  - name: driver-first
    set: {batches.web.after: 42s, expect: absent}

trials: 3
timeout: 2m
symptom: {notReadyAfter: 55s, log: not found in the list of registered CSI drivers}
