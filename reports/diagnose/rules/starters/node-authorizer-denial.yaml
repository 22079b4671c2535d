apiVersion: podstall/v1
name: node-authorizer-denial
description: An API server's node authorizer is behind, and refuses a kubelet what its pod needs.

# The injected fault: the second API server, which node-2 uses, hears of no new VolumeAttachment from
# etcd. The fault on the CSI driver has no effect, except that volumes are attached.
cluster:
  nodes: 2
  apiServers: 2
batches:
  - name: web
    pods: 1 # The input's pods, from 1 to 5.
    pvcs: {count: 1, driver: csi}
    podTemplate:
      spec:
        nodeSelector: {kubernetes.io/hostname: node-2}
faults:
  - {target: etcd, match: {server: 2, verb: watch, resource: volumeattachments}, mute: true}
  - {target: csi, match: {call: ControllerPublishVolume}}

variants:
  - {name: faulty, set: {expect: reproduced}}
  - {name: control, set: {expect: absent, faults.0.mute: false}}

trials: 1
timeout: 50s
symptom: {notReadyAfter: 40s}
