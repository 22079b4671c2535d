apiVersion: podstall/v1
name: image-pull
description: A pod names a registry on the node's own loopback, where nothing listens.
cluster: {kubernetes: 1.34.3}
batches:
  - name: web
    podTemplate:
      spec:
        containers: [{name: main, image: "127.0.0.1:1/absent:1", imagePullPolicy: IfNotPresent}]
trials: 1
timeout: 40s
