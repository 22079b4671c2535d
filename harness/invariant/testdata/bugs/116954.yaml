apiVersion: podstall/v1
name: bug-116954
description: The kubelet restarts while it unmounts a deleted pod's volumes, and the pod stays.
source: https://github.com/kubernetes/kubernetes/issues/116954
batches:
  - name: app
    pods: 2
    pvcs: {count: 1, driver: csi}
    configMaps: {count: 1, mount: subPath}
    podTemplate: {spec: {restartPolicy: Never}}
faults:
  - {target: csi, match: {call: NodeUnpublishVolume}, delay: 10s}
steps:
  - {afterReady: app, at: 1s, do: delete-pods, batch: app}
  - {afterReady: app, at: 6s, do: restart-kubelet}
variants:
  - {name: bad, set: {cluster.kubernetes: 1.23.6}}
  - {name: control, set: {cluster.kubernetes: 1.29.4}}
timeout: 100s
trials: 1
