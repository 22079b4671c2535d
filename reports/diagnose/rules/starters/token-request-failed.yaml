apiVersion: podstall/v1
name: token-request-failed
description: The kubelet cannot get a pod's service account token.

# The injected fault: the API server answers the kubelet's requests for tokens with 404.
batches:
  - name: web
    pods: 1 # The input's pods, from 1 to 5.
    serviceAccountToken: true
faults:
  - {target: api, match: {client: kubelet, resource: serviceaccounts/token}, error: 404}

variants:
  - {name: faulty, set: {expect: reproduced}}
  - {name: control, set: {expect: absent, faults.0.error: null}}

trials: 1
timeout: 30s
symptom: {notReadyAfter: 25s}
