apiVersion: podstall/v1
name: missing-object
description: A pod mounts a secret that does not exist.
cluster: {kubernetes: 1.34.3}
batches:
  - name: web
    podTemplate:
      spec:
        volumes: [{name: absent, secret: {secretName: absent}}]
        containers: [{name: main, volumeMounts: [{name: absent, mountPath: /absent}]}]
trials: 1
timeout: 40s
