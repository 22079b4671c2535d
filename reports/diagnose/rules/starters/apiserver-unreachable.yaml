apiVersion: podstall/v1
name: apiserver-unreachable
description: A kubelet cannot reach the API server, so it starts no pod.

# The injected fault: none of the kubelet's requests gets an answer, as behind a firewall that drops
# them.
batches:
  - name: web
    pods: 1 # The input's pods, from 1 to 5.
    after: 2s
faults:
  - {target: api, match: {client: kubelet}, mute: true}

variants:
  - {name: faulty, set: {expect: reproduced}}
  - {name: control, set: {expect: absent, faults.0.mute: false}}

trials: 1
# The kubelet logs a timeout about every 10 s, and the diagnosis needs four.
timeout: 75s
symptom: {notReadyAfter: 25s}
