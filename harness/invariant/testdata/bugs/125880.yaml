apiVersion: podstall/v1
name: bug-125880
description: A pod is deleted while its first sidecar is starting, and the sidecar gets no SIGTERM.
source: https://github.com/kubernetes/kubernetes/issues/125880
batches:
  - name: app
    programs: {first: {probe: startup, passAfter: 5m}}
    podTemplate:
      spec:
        initContainers: [{name: first, restartPolicy: Always}, {name: second, restartPolicy: Always}]
steps:
  - {at: 8s, do: delete-pods, batch: app}
variants:
  - {name: bad, set: {cluster.kubernetes: 1.30.3}}
  - {name: control, set: {cluster.kubernetes: 1.31.4}}
timeout: 45s
trials: 1
