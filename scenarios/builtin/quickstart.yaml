apiVersion: podstall/v1
name: quickstart
description: Three pods with 20 secrets each, on kubelets 1.25 and 1.34.

batches:
  - name: web
    pods: 3
    secrets: {count: 20}

# The kubelet fetches secrets through its own rate limiter: 5 a second up to
# 1.26, and 50 from 1.27. Both of these start on every provider, rootless too.
matrix:
  cluster.kubernetes: [1.25.3, 1.34.3]

trials: 6
timeout: 2m
