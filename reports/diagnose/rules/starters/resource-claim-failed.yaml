apiVersion: podstall/v1
name: resource-claim-failed
description: Pods ask for a device through a ResourceClaim that cannot be created.

# No fault is injected. The claim's template does not exist. A pod with a ResourceClaim needs
# --allow-host-access.
cluster:
  kubernetes: 1.34.3
batches:
  - name: web
    pods: 1 # The input's pods, from 1 to 5.
    podTemplate:
      spec:
        resourceClaims: [{name: device, resourceClaimTemplateName: absent}]

variants:
  - {name: faulty, set: {expect: reproduced}}
  - {name: control, set: {expect: absent, batches.web.podTemplate: null}}

trials: 1
timeout: 30s
symptom: {notReadyAfter: 25s}
