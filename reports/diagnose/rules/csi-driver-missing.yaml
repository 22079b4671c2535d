# It outranks nothing: a driver that registers late may then fail for a reason of its own.
when: A volume's CSI driver is not registered on the pod's node.
component: storage driver
stage: volumes
messages:
  - match:
      - driver name {driver} not found in the list
      - in the list of registered CSI drivers
      # What is left of it in a line that was cut.
      - 'for volume "{volume}" : driver name {driver}'
      - attacher.MountDevice failed to create new
      - failed to create newCsiDriverClient
      - failed to get CSI client
      - CSINode {node} does not contain driver {driver}
      - has no NodeID annotation
      - 'not supported by driver {driver} (no CSIDriver object)'
    subject: "{driver}"
summary: The CSI driver for a volume of {pods} is not registered on its node.
check: kubectl get csinode {node} -o yaml
rulesOut:
  - {cause: volume-mount-failed, why: no driver was registered to try the mount}
remedies:
  - do: Check that the driver's DaemonSet has a running pod on that node. It needs to tolerate the node's taints, and its name must be the one in the volume.
    limit: A CSIDriver object proves nothing, as only the node's CSINode lists what has registered.
  - do: If that pod runs, read the log of its node-driver-registrar. Its paths must lie under the kubelet's own --root-dir, which MicroK8s, k0s and others move.
    limit: The registrar registers once, so restart its pod after the change.
  - do: If the error ends soon after a new node starts, start nodes with a taint that is removed when the driver is ready.
    limit: The driver, or something else, must remove that taint.
examples:
  - text: 'MountVolume.SetUp failed for volume "keys" : kubernetes.io/csi: mounter.SetUpAt failed to get CSI client: driver name secrets-store.csi.k8s.io not found in the list of registered CSI drivers'
    says: [DaemonSet]
  - text: 'Warning  FailedAttachVolume  9s (x7 over 1m)  attachdetach-controller  AttachVolume.Attach failed for volume "pv-1" : CSINode node-1 does not contain driver disk.example.invalid'
  - want: volume-mount-failed
    text: |
      Warning  FailedMount  5m               kubelet  MountVolume.MountDevice failed for volume "pv-1" : driver name disk.example.invalid not found in the list of registered CSI drivers
      Warning  FailedMount  9s (x9 over 4m)  kubelet  MountVolume.MountDevice failed for volume "pv-1" : rpc error: code = Internal desc = no device
  - text: 'MountVolume.NewMounter initialization failed for volume "v" : volume mode "Ephemeral" not supported by driver disk.example.invalid (no CSIDriver object)'
