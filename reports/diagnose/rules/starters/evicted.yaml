apiVersion: podstall/v1
name: evicted
description: The kubelet evicts a pod that uses more disk than its limit allows.

# No fault is injected. The limit is so small that the pod's /etc/hosts exceeds it.
batches:
  - name: web
    pods: 1 # The input's pods, from 1 to 5.
    podTemplate:
      spec:
        containers: [{name: main, resources: {limits: {ephemeral-storage: "1"}}}]
steps:
  - {at: 35s, do: wait}

variants:
  - {name: faulty, set: {expect: reproduced}}
  - {name: control, set: {expect: absent, batches.web.podTemplate: null}}

trials: 1
timeout: 20s
symptom: {log: ephemeral local storage usage exceeds}
