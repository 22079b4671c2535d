apiVersion: podstall/v1
name: cgroup-v2
description: A pod with a secret and limits starts under an old kubelet and a new one.
batches:
  - name: pod
    pods: 1
    secrets: {count: 1}
    podTemplate:
      spec:
        containers:
          - name: main
            resources:
              limits: {memory: 64Mi}
variants:
  - {name: old, set: {cluster.kubernetes: 1.21.2, cluster.containerd: 1.4.13}}
  - {name: new, set: {cluster.kubernetes: 1.34.3}}
trials: 1
timeout: 1m
