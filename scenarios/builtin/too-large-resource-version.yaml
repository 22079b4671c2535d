apiVersion: podstall/v1
name: too-large-resource-version
description: After an outage, a kubelet lists from a lagging API server (injected), and 1.18.2 keeps asking for a version that the server does not have.
source: https://github.com/kubernetes/kubernetes/issues/91073

cluster: {apiServers: 2}

batches:
  - {name: web, secrets: {count: 1}}

faults:
  - {target: etcd, match: {server: 2, verb: watch, resource: secrets}, delay: 10m}
  # A watch that is only disconnected resumes where it was. One that is refused lists again.
  - {target: api, match: {client: kubelet, verb: watch, resource: secrets}, error: 503, at: 25s, for: 15s}

steps:
  # This gives the kubelet a version that only the first server has seen.
  - {at: 20s, do: update-objects, batch: web, of: secrets}
  - {at: 26s, do: restart-apiserver, server: 1, kill: true, down: 5s}
  # One LIST gives up after 39 s.
  - {at: 2m, do: wait}

variants:
  - name: reported
    set: {cluster.kubernetes: 1.18.2}
  - name: control
    set: {cluster.kubernetes: 1.18.8}

trials: 1
timeout: 30s
symptom: {log: 'Failed to list *v1.Secret: Timeout: Too large resource version'}
