apiVersion: podstall/v1
name: admission-failed
description: A broken webhook keeps a Deployment's pods from being created.

# The injected fault: an admission webhook answers every request with 500.
batches:
  - name: web
    pods: 1 # The input's pods, from 1 to 5.
    kind: Deployment
faults:
  - {target: webhook, error: 500}

variants:
  - {name: faulty, set: {expect: reproduced}}
  - {name: control, set: {expect: absent, faults.0.error: null}}

trials: 1
timeout: 20s
symptom: {metric: admitted, above: 15s}
