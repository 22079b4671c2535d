apiVersion: podstall/v1
name: idle-pull-secret
description: A kubelet lists an idle secret again, and asks a lagging API server (injected) for a version that the server does not have yet.
source: https://github.com/kubernetes/kubernetes/issues/117972

cluster:
  kubernetes: 1.25.3
  apiServers: 2
  # A watch is idle after five sync periods, but no less than a minute.
  kubeletConfig: {syncFrequency: 12s}

# The kubelet reads a running pod's pull secrets at every sync, so those are idle
# only once their pod has finished. A secret in the environment is read once.
batches:
  - name: early
    pullSecrets: {count: 1, pool: registry}
    secrets: {count: 1, pool: settings, mount: env}
  - name: late
    afterReady: early
    after: 2m45s
    pullSecrets: {count: 1, pool: registry}
    secrets: {count: 1, pool: settings, mount: env}

faults:
  - {target: etcd, match: {server: 2, verb: watch, resource: secrets}, delay: 10m}

steps:
  # This gives the kubelet a version that only the first server has seen.
  - {afterReady: early, do: update-objects, batch: early, of: secrets}
  # After one idle minute, and one more for the cache's cleanup, the node moves to the second server.
  - {afterReady: early, at: 2m10s, do: restart-apiserver, server: 1, kill: true, down: 5s}

variants:
  - name: reported
  - name: control
    set: {faults.0.delay: 0s}

trials: 1
timeout: 1m
symptom: {log: failed to sync secret cache}
