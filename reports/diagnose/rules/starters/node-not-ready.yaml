apiVersion: podstall/v1
name: node-not-ready
description: A node's kubelet stops reporting, and its pods turn unready.

# The injected fault: the kubelet is stopped for 90 s.
batches:
  - name: web
    pods: 1 # The input's pods, from 1 to 5.
steps:
  - {afterReady: web, do: restart-kubelet, down: 90s}

variants:
  - {name: faulty, set: {expect: reproduced}}
  - {name: control, set: {expect: absent, steps.0: {do: wait}}}

trials: 1
timeout: 1m
symptom: {metric: readyFlips, above: 0}
