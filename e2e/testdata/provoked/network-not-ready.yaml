apiVersion: podstall/v1
name: network-not-ready
description: The node loses its network's configuration before a pod comes.
# The test gives containerd a folder of its own for that, and empties it on the
# first line of progress, which comes within 20 s of the launch.
cluster: {kubernetes: 1.34.3}
batches:
  - name: web
    after: 35s
    podTemplate:
      spec:
        tolerations: [{key: node.kubernetes.io/not-ready, operator: Exists}]
trials: 1
timeout: 25s
