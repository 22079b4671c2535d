apiVersion: podstall/v1
name: status-update-failed
description: Pods run, but the kubelet cannot report their status.

# The injected fault: the API server answers the kubelet's status updates with 500.
batches:
  - name: web
    pods: 1 # The input's pods, from 1 to 5.
faults:
  - {target: api, match: {client: kubelet, resource: pods/status}, error: 500}

variants:
  - {name: faulty, set: {expect: reproduced}}
  - {name: control, set: {expect: absent, faults.0.error: null}}

trials: 1
timeout: 45s
symptom: {notReadyAfter: 25s}
