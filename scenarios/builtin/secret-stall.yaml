apiVersion: podstall/v1
name: secret-stall
description: Two pods with 300 secrets each start slowly on 1.20 and 1.22, and get stuck on 1.21.
source: https://github.com/kubernetes/kubernetes/issues/104579

batches:
  - name: drivers
    pods: 2
    secrets:
      count: 300 # The input's secrets, from 300 to 350.

matrix:
  cluster.kubernetes: [1.20.3, 1.21.2, 1.22.4]

trials: 1
timeout: 5m

# At 5 requests a second, any kubelet needs two minutes for 600 secrets, and
# logs "failed to sync secret cache" meanwhile. A mount that just misses its
# turn is tried again at about 135 s and next at about 260 s, so only a pod
# that still waits after both retries is stuck rather than slow.
symptom: {notReadyAfter: 4m40s}
