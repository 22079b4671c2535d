apiVersion: podstall/v1
name: pleg-hung-status
description: The runtime never returns one pod's status, which makes PLEG and the node unhealthy.
source: https://github.com/kubernetes/kubernetes/issues/94829

# A relist asks for a changed pod's status, and asks again for any that failed
# the last time. Two timeouts of 2 minutes exceed the 3 that PLEG is allowed.
cluster:
  kubernetes: 1.21.2
batches:
  - name: hung
faults:
  - {target: runtime, match: {call: ContainerStatus}, delay: 1h}

variants:
  - {name: stock, set: {expect: reproduced}}
  - name: timeout-1m
    set: {cluster.kubeletConfig.runtimeRequestTimeout: 1m, expect: absent}

trials: 1
timeout: 6m
symptom: {log: pleg was last seen active}
