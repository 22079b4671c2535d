apiVersion: podstall/v1
name: cni-warm-up
description: On a new node, pods fail until the network plugin has addresses, and then wait for a back-off.
source: https://github.com/aws/amazon-vpc-cni-k8s/issues/330

# The report's plugin had no addresses for 7 s. The kubelet tries a failed
# sandbox again after 10 to 15 s.
batches:
  - {name: web, pods: 3}
faults:
  - {target: cni, error: failed to assign an IP address to container, for: 7s}

variants:
  - {name: pods-first, set: {expect: reproduced}}
  # This models a node that turns ready only once the plugin has addresses.
  - name: plugin-first
    set: {batches.web.after: 7s, faults.0.avoidable: true, expect: absent}

trials: 3
timeout: 1m
symptom: {notReadyAfter: 10s, log: failed to assign an IP address}
