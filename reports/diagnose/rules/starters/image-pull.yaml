apiVersion: podstall/v1
name: image-pull
description: The registry does not have the image.

# The injected fault: the registry answers every pull with 404. Use 401 for a refused login, or 429
# for a rate limit.
batches:
  - name: web
    pods: 1 # The input's pods, from 1 to 5.
    image: {size: 1Mi}
faults:
  - {target: registry, error: 404}

variants:
  - {name: faulty, set: {expect: reproduced}}
  - {name: control, set: {expect: absent, faults.0.error: null}}

trials: 1
timeout: 30s
symptom: {notReadyAfter: 25s}
