apiVersion: podstall/v1
name: stale-watch
description: A new pod reads a secret's old value, because the node's watch of it is behind.
source: https://github.com/kubernetes/kubernetes/issues/129645

# The reporter saw this twice, and suspected a slow API server. Here an injected
# silent watch takes its place.
batches:
  - name: first
    secrets: {count: 1, pool: keys}
  - name: second
    afterReady: first
    after: 6s
    secrets: {count: 1, pool: keys}

steps:
  - {afterReady: first, at: 2s, do: update-objects, batch: first, of: secrets}

faults:
  - {target: api, match: {client: kubelet, verb: watch, resource: secrets}, mute: true}

variants:
  - {name: watch}
  # This kubelet opens no watch, which is why the fault cannot harm it.
  - name: get
    set: {cluster.kubeletConfig.configMapAndSecretChangeDetectionStrategy: Get, faults.0.avoidable: true}

trials: 2
timeout: 20s
symptom: {metric: staleReads, above: 0, batch: second}
