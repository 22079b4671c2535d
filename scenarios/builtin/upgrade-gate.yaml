apiVersion: podstall/v1
name: upgrade-gate
description: Fails if a newer Kubernetes starts pods with many secret volumes more slowly.

# Each volume is a mount of its own, and the kubelet's work for one grows with
# the mounts that the node has. The secrets are shared and fewer than the rate
# limiter's burst of 100, so the kubelet's CPU decides the speed, not the limiter.
batches:
  - name: workers
    pods: 30
    secrets: {count: 80, sharing: batch}

# Choose your own pair with --kubernetes OLD,NEW.
matrix:
  cluster.kubernetes: [1.33.4, 1.34.3]

trials: 6
maxTrials: 12
timeout: 5m
gate: {maxRatio: 1.2, minDelta: 1s}
