apiVersion: podstall/v1
name: runtime-unresponsive
description: The container runtime stops answering.

# The injected fault: the kubelet's ListPodSandbox calls hang. Its timeout is cut from 2 minutes to
# 10 s, to keep the run short.
cluster:
  kubeletConfig: {runtimeRequestTimeout: 10s}
batches:
  - name: web
    pods: 1 # The input's pods, from 1 to 5.
    after: 2s
faults:
  - {target: runtime, match: {call: ListPodSandbox}, delay: 4m}

variants:
  - {name: faulty, set: {expect: reproduced}}
  - {name: control, set: {expect: absent, faults.0.delay: 0s}}

trials: 1
timeout: 50s
symptom: {notReadyAfter: 25s}
