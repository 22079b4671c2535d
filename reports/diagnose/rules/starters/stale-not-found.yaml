apiVersion: podstall/v1
name: stale-not-found
description: A secret is created after its pod, and the kubelet never hears of it.

# The injected fault: the kubelet's watches of secrets stay open and deliver nothing.
batches:
  - name: web
    pods: 1 # The input's pods, from 1 to 5.
    secrets: {count: 1}
steps:
  - {at: 8s, do: create-objects, batch: web, of: secrets}
faults:
  - {target: api, match: {client: kubelet, verb: watch, resource: secrets}, mute: true}

variants:
  - {name: faulty, set: {expect: reproduced}}
  - {name: control, set: {expect: absent, faults.0.mute: false}}

trials: 1
timeout: 40s
symptom: {notReadyAfter: 40s}
