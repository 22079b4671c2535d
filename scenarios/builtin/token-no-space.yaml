apiVersion: podstall/v1
name: token-no-space
description: A memory limit without its unit leaves no room for the token, on a node with a free disk.
source: https://github.com/bitnami/charts/issues/31347

# The report gives only the message; the memory limit is our own
# explanation. A token's volume is a tmpfs as large as the pod's memory limit.
batches:
  - name: web
    serviceAccountToken: true
    podTemplate:
      spec:
        containers:
          - name: main
            resources: {limits: {memory: "512"}}

variants:
  - {name: bytes}
  - {name: mebibytes, set: {batches.web.podTemplate.spec.containers.main.resources.limits.memory: 512Mi}}

trials: 2
timeout: 30s
symptom: {notReadyAfter: 25s, log: no space left on device}
