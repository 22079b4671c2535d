apiVersion: podstall/v1
name: watchlist-bookmark
description: With WatchList on, a single secret can miss the kubelet's one-second wait on an idle cluster.
source: https://github.com/kubernetes/kubernetes/issues/126958

# A streamed list is complete once its bookmark comes, and up to 1.31 the API
# server sends bookmarks only every 1 to 1.25 s.
cluster:
  featureGates: {WatchList: true, WatchListClient: true}

# One pod can show the bug, but rarely does. These are launched too slowly to be
# throttled or to delay each other. A pull secret is read as soon as its
# watch starts; a volume is mounted a little later, which mostly hides the bug.
batches:
  - name: readers
    pods: 25
    rate: 0.6
    pullSecrets: {count: 1}

variants:
  - name: "1.31.4"
    set: {cluster.kubernetes: 1.31.4}
  - name: 1.31.4-gate-off
    set: {cluster.kubernetes: 1.31.4, cluster.featureGates: null}
  - name: 1.31.4-on-1.32.2
    set: {cluster.kubernetes: 1.32.2, cluster.kubelet: 1.31.4}

trials: 2
timeout: 1m
symptom: {log: failed to sync secret cache}
