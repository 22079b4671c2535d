apiVersion: podstall/v1
name: apiserver-slow
description: Pods wait for secrets that the API server is slow to send.

# The injected fault: each of the kubelet's requests for a secret takes 25 s.
batches:
  - name: web
    pods: 1 # The input's pods, from 1 to 5.
    secrets:
      count: 10 # The input's secrets, from 1 to 20.
      sharing: batch
faults:
  - {target: api, match: {client: kubelet, resource: secrets}, delay: 25s}

variants:
  - {name: faulty, set: {expect: reproduced}}
  - {name: control, set: {expect: absent, faults.0.delay: 0s}}

trials: 1
timeout: 1m
symptom: {notReadyAfter: 24s}
