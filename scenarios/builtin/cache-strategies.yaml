apiVersion: podstall/v1
name: cache-strategies
description: What each way of fetching secrets costs, at the start, on an update and across a restart of the API server.

batches:
  - name: web
    pods: 4
    secrets: {count: 75}

# The restart comes after every pod has synced, and the wait gives the watches time to reconnect.
steps:
  - {afterReady: web, at: 5s, do: update-objects, batch: web, of: secrets, objects: [0]}
  - {afterReady: web, at: 98s, do: restart-apiserver, kill: true}
  - {afterReady: web, at: 130s, do: wait}

variants:
  - {name: watch}
  - {name: cache, set: {cluster.kubeletConfig.configMapAndSecretChangeDetectionStrategy: Cache, cluster.cacheTTL: 30s}}
  - {name: get, set: {cluster.kubeletConfig.configMapAndSecretChangeDetectionStrategy: Get}}
  - {name: immutable, set: {batches.web.secrets.immutable: true, steps.0.do: recreate-objects}}
  # The default from 1.35.
  - {name: streaming, set: {cluster.featureGates: {WatchList: true, WatchListClient: true}}}

trials: 6
timeout: 1m
