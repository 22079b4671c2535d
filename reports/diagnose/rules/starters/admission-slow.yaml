apiVersion: podstall/v1
name: admission-slow
description: A slow webhook delays the creation of pods.

# The injected fault: an admission webhook takes 20 s for each pod.
batches:
  - name: web
    pods: 1 # The input's pods, from 1 to 5.
faults:
  - {target: webhook, delay: 20s}

variants:
  - {name: faulty, set: {expect: reproduced}}
  - {name: control, set: {expect: absent, faults.0.delay: 0s}}

trials: 1
timeout: 1m
symptom: {metric: admitted, above: 15s}
