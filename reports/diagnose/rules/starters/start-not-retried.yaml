apiVersion: podstall/v1
name: start-not-retried
description: An init container fails to start once, and the kubelet never tries again.
source: https://github.com/kubernetes/kubernetes/pull/126543

# The injected fault: the runtime refuses to start containers for the first 10 s. The control has a
# release with the fix.
cluster:
  kubernetes: 1.30.3
batches:
  - name: web
    pods: 1 # The input's pods, from 1 to 5.
    programs:
      setup: {exitAfter: 1s}
    podTemplate:
      spec:
        initContainers: [{name: setup}]
faults:
  - {target: runtime, match: {call: StartContainer}, error: the runtime is away, for: 10s}

variants:
  - {name: faulty, set: {expect: reproduced}}
  - {name: control, set: {expect: absent, cluster.kubernetes: 1.31.4}}

trials: 1
timeout: 75s
symptom: {notReadyAfter: 70s}
