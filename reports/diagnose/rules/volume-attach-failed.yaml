when: A volume cannot be attached to the pod's node, or is still attached to another.
component: attach/detach controller
stage: attach
messages:
  - match:
      - AttachVolume.{step} failed for volume "{volume}"
      - Multi-Attach error for volume "{volume}"
      - AttachVolume.Attach failed
      - Multi-Attach error
      - 'Waiting for detach: '
      - Waiting for detach for volume
      - Attach failed for volume
      - for volume "{volume}" ... volume attachment is being deleted
      - volume attachment is being deleted
      - FailedAttachVolume
      - already exclusively attached to one node
      - Volume is already used by pod
      - timed out waiting for external-attacher ... to attach
      - attacher.Attach ... failed
      - Saving attach error
      - Error processing ... failed to attach
      - ControllerPublishVolume failed
      - Could not attach volume
      - is attached to a different instance
      - Failed to attach volume
      - Error attaching EBS volume
      - Could not attach EBS
      - failed to attach disk
      - RESOURCE_IN_USE_BY_ANOTHER_RESOURCE
      - 'VolumeInUse: vol-'
    subject: "{volume}"
  # A kubelet says this a few times on the way to every attached volume.
  - match: ['attached according to node status for volume "{volume}"', attached according to node]
    subject: "{volume}"
    minCount: 8
summary: A volume of {pods} cannot be attached to its node.
check: kubectl get volumeattachments
rulesOut:
  - {cause: volume-mount-failed, why: the kubelet mounts a volume only once it is attached}
variants:
  - match: [already used by pod, in use by pods, 'already used by ... in different namespaces']
    component: workload
    says: The volume can be on one node at a time, and a pod on another node still uses it.
    remedies:
      - do: Delete the pod that uses it. Give a Deployment with such a volume the strategy Recreate and one replica, or use a StatefulSet.
        limit: A rolling update never ends by itself, as the old pod waits for the new one to be ready. Recreate means a gap in service.
  - match: [Multi-Attach, Waiting for detach, exclusively attached, already attached, currently attached, VolumeInUse, already being used by, RESOURCE_IN_USE]
    says: The volume is still attached to another node.
    remedies:
      - do: Find that node in the VolumeAttachments. If it is up, see why its kubelet does not unmount the volume.
        limit: The controller waits six minutes before it detaches from a node that has stopped answering.
      - do: If that node is permanently off, delete it, or taint it node.kubernetes.io/out-of-service=nodeshutdown:NoExecute.
        limit: Be sure that it is off, as two writers destroy a file system. The taint works by default from 1.26.
  - match: [attachment is being deleted]
    says: The volume is still being detached, and cannot be attached again until that ends.
    remedies:
      - do: Read status.detachError of the VolumeAttachment, and check that the driver's controller runs.
        limit: Removing its finalizer leaves the disk attached as the storage sees it.
  - match: [maximum number of, AttachmentLimitExceeded, too many volumes, max volume, attachment limit]
    says: The node has as many disks as its machine type allows.
    remedies:
      - do: Move pods with volumes to other nodes, and lower the limit that the driver reports, so that the scheduler knows it.
        limit: On some machine types network interfaces take the same slots.
  - match: [UnauthorizedOperation, AuthorizationFailed, AccessDenied, PermissionDenied, not authorized, Forbidden]
    component: storage driver
    says: The storage's API refuses the driver's controller.
    remedies:
      - do: Give the controller's identity the right to attach this volume, and to use its encryption key.
        limit: The right belongs to the driver's controller, and not to the pod's service account.
  - match: [ZoneMismatch, same availability zone, not in the same zone]
    says: The volume and the node are in different zones.
    remedies:
      - do: Give the PersistentVolume a nodeAffinity for its zone, and the StorageClass the binding mode WaitForFirstConsumer.
        limit: A disk moves to another zone only through a snapshot.
  - match: [external-attacher, attachdetachment timeout, attachment timeout, DeadlineExceeded, is attaching]
    component: storage driver
    says: The driver's controller has not finished the attachment, or is not running.
    remedies:
      - do: Read the logs of csi-attacher and of the driver in the controller's pod. If the driver attaches nothing, its CSIDriver needs attachRequired false.
        limit: attachRequired cannot be edited, so the CSIDriver must be recreated.
  - match: [NotFound, not found, does not exist]
    says: The storage does not know the volume, or the node.
    remedies:
      - do: Look up the PersistentVolume's volumeHandle and the node's providerID in the storage's own console.
        limit: A disk that was deleted there can only be restored from a snapshot.
remedies:
  - do: Read status.attachError of the VolumeAttachment, and the log of csi-attacher in the driver's controller.
    limit: The kubelet's log only says that it waits.
examples:
  - text: 'Warning  FailedAttachVolume  9m  attachdetach-controller  Multi-Attach error for volume "pv-1" Volume is already used by pod(s) db-old'
    says: [Recreate]
  - text: 'AttachVolume.Attach failed for volume "pv-1" : timed out waiting for external-attacher of disk.example.invalid CSI driver to attach volume 7'
    says: [csi-attacher]
  - want: volume-mount-failed
    text: |
      Warning  FailedAttachVolume      5m                attachdetach-controller  AttachVolume.Attach failed for volume "pv-1" : busy
      Normal   SuccessfulAttachVolume  4m                attachdetach-controller  AttachVolume.Attach succeeded for volume "pv-1"
      Warning  FailedMount             9s (x8 over 4m)   kubelet                  MountVolume.MountDevice failed for volume "pv-1" : mount failed: exit status 32
  - text: 'The log is full of "Volume is not yet attached according to node status".'
  - text: 'MountVolume.WaitForAttach failed for volume "pv-1" : volume attachment is being deleted'
    says: [still being detached]
