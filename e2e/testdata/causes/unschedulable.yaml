apiVersion: podstall/v1
name: unschedulable
description: A pod asks for more CPU than the node has.
cluster: {kubernetes: 1.34.3}
batches:
  - name: web
    podTemplate:
      spec:
        containers: [{name: main, resources: {requests: {cpu: "10000"}}}]
trials: 1
timeout: 15s
