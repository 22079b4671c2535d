apiVersion: podstall/v1
name: apiserver-slow
description: The API server has no capacity for the nodes' requests for secrets.
cluster: {kubernetes: 1.34.3}
manifests: [no-capacity.manifest.yaml]
batches:
  - name: web
    after: 5s
    secrets: {count: 5}
trials: 1
timeout: 45s
