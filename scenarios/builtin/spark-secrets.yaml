apiVersion: podstall/v1
name: spark-secrets
description: Fifty Spark drivers with 300 secrets, 3 ConfigMaps and 3 claims each; a few wait many minutes, at random.

# The report was on 1.21.1 with containerd 1.4.11; these are the nearest
# packaged releases. It gives no node count, and does not say whether the
# drivers share their secrets.
cluster:
  kubernetes: 1.21.2
  containerd: 1.4.13
  nodes: 10

batches:
  - name: drivers
    pods: 50
    secrets: {count: 300, sharing: batch}
    configMaps: {count: 3}
    pvcs: {count: 3}

# A kubelet cleans its secret cache once a minute, and where the launch falls in
# that minute decides whether its pods stall. Each node gets its own phase.
launchJitter: 1m

trials: 1
timeout: 20m
symptom: {notReadyAfter: 5m, log: failed to sync secret cache}
