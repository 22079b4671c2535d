apiVersion: podstall/v1
name: upgrade-suite
description: The pods that `podstall upgrade` tests when it is given no scenario.

# `upgrade` adds the gates and the steps: it rotates secrets, restarts the kubelet
# and deletes the pods. There are few pods, so that many rounds fit in its budget.
batches:
  - name: secrets
    pods: 3
    secrets: {count: 40, sharing: batch}
    configMaps: {count: 3, mount: projected}
    serviceAccountToken: true
  - name: claims
    kind: StatefulSet
    pvcs: {count: 1}
    secrets: {count: 2, sharing: batch, mount: env}
  - name: probes
    kind: Deployment
    secrets: {count: 1, sharing: batch}
    programs:
      main: {probe: readiness, postStart: 100ms, preStop: 1s}
      helper: {probe: liveness}
  - name: sidecars
    secrets: {count: 1}
    programs:
      proxy: {stopAfter: 1s}
      main: {stopAfter: 1s}
    podTemplate:
      spec:
        initContainers: [{name: proxy, restartPolicy: Always}]

timeout: 90s
