apiVersion: podstall/v1
name: image-pull-slow
description: An image takes long to download.

# The injected fault: the registry sends 1 MiB a second.
batches:
  - name: web
    pods: 1 # The input's pods, from 1 to 5.
    image: {size: 25Mi}
faults:
  - {target: registry, bandwidth: 1Mi}

variants:
  - {name: faulty, set: {expect: reproduced}}
  - {name: control, set: {expect: absent, faults.0.bandwidth: null}}

trials: 1
timeout: 1m
symptom: {notReadyAfter: 20s}
