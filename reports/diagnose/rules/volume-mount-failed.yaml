when: The kubelet or a storage driver keeps failing to mount a volume.
component: storage driver
stage: volumes
messages:
  - match:
      - MountVolume.{step} failed for volume "{volume}"
      - MapVolume.{step} failed for volume "{volume}"
      - MountVolume.SetUp failed
      - MountVolume.MountDevice failed
      - MountVolume.WaitForAttach failed
      - MountVolume.NewMounter initialization failed
      - MountVolume.NodeAffinity check failed
      - MountVolume.NodeExpandVolume failed
      - mount volume setup failed
      - SetUp failed for volume
      - MountDevice failed for volume
      - FailedMapVolume
      - FailedMountOnFilesystemMismatch
    subject: "{volume}"
    # These come in the same wrapping, and do not say that the mount is at fault.
    unless: [failed to sy, propagate object cache, '" not registered', UnmountVolume, UnmapVolume, construct volume information]
  # The reason, where the kubelet's wrapping was cut off or the driver's own log is given.
  - match:
      - 'mount failed: exit status'
      - Unable to mount volumes for pod ... exit status
      - hostPath type check failed
      - 'mount.nfs: '
      - 'mount.nfs4: '
      - mount error(
      - 'Mounting command: '
      - 'rbd: map failed'
      - failed to format and mount
      - to find device path
      - 'iscsi: failed to'
      - 'code = Internal desc = could not mount'
      - wrong fs type, bad option, bad superblock
      - already mounted or mount point busy
      - mounter.SetUpAt failed
      - attacher.MountDevice failed
      - applyFSGroup failed
      - found errors on device
      - format of disk ... failed
      - NodeStageVolume failed
      - NodePublishVolume failed
      - error processing PVC ... PVC is being deleted
      - no volume plugin matched
      - failed to get Plugin from volumeSpec
    # A kubelet tries a mount as it starts, to see what the kernel supports.
    unless: [unmount failed, cleaning subpath, noswap]
summary: A volume of {pods} fails to mount.
check: kubectl describe pod {pod}
rulesOut:
  - {cause: kubelet-api-throttling, why: "the mount was tried, and it failed with a reason of its own"}
variants:
  - match: [hostPath type check failed]
    component: workload
    says: The path on the node is absent, or is not of the type that the pod asks for.
    remedies:
      - do: Correct hostPath.path or hostPath.type, or keep the pod off nodes that lack the path. DirectoryOrCreate and FileOrCreate create a missing path.
        limit: A kubelet that runs in a container sees only the paths that are mounted into it.
  - match: [NodeAffinity check failed, 'path ... does not exist']
    component: workload
    says: The volume lies on another node, or its path is not on this one.
    remedies:
      - do: Make the PersistentVolume's path and nodeAffinity agree with the node that has the data.
        limit: A pod that sets nodeName skips the scheduler, which is what keeps it on its volume's node.
  - match: [PVC is being deleted]
    component: workload
    says: The claim was deleted, and waits for the pods that use it to go.
    remedies:
      - do: Delete the pod so that the claim's deletion finishes, then recreate the claim. Set the volume's reclaim policy to Retain first if its data matters.
        limit: A deletion cannot be undone, and with the policy Delete the data is deleted with the claim.
  - match: [no volume plugin matched, failed to get Plugin from volumeSpec]
    component: kubelet
    says: This kubelet has no plugin for the volume's type.
    remedies:
      - do: Install the FlexVolume driver on the node, or move the volume to a CSI driver if an upgrade removed its built-in plugin.
        limit: A PersistentVolume's source cannot be edited, so the object must be recreated over the same data.
  - match: [/sbin/mount., unknown filesystem type, executable file not found, 'modprobe', rpc.statd is not running]
    component: node
    says: The node lacks the program or the kernel module for this kind of file system.
    remedies:
      - do: Install the client on every node, such as nfs-common or nfs-utils, cifs-utils, open-iscsi or ceph-common.
        limit: It must be in the nodes' image, or new nodes will lack it again.
  - match: [access denied by server, mount error(13), Permission denied, Operation not permitted]
    says: The storage server, or the file system, refuses this node.
    remedies:
      - do: Allow the node's address in the export or the access policy, and check the credentials in the volume's secret.
        limit: The mount comes from the node's address and not the pod's. An export that squashes root also refuses an fsGroup.
  - match: [Failed to resolve, could not resolve address, Name or service not known, no such host]
    says: The node cannot resolve the storage server's name.
    remedies:
      - do: Use a name that the node resolves, or an address. For a cloud file system, check that it has a mount target in the node's zone.
        limit: The mount is made from the node, which usually cannot resolve the names of Services.
  - match: ['mount.nfs ... timed out', 'mount.nfs ... Connection refused', No route to host, Network is unreachable, mount error(115), Connection reset by peer]
    says: The node cannot reach the storage server.
    remedies:
      - do: Allow traffic from the node to the server (2049 for NFS, 445 for SMB, 3260 for iSCSI) in firewalls and security groups, and check that the server runs.
        limit: Test from the node itself, as a pod may have another address and other rules.
  - match: [mount error(2), 'reason given by server: No such file']
    says: The server has no such share or export.
    remedies:
      - {do: "Create it, or correct its name in the volume.", limit: Some cloud file services give this answer when their firewall refuses the node.}
  - match: [already mounted or mount point busy, apparently in use by the system, is still being used]
    says: Something else holds the device, often multipathd or a mount that was left behind.
    remedies:
      - do: Find the holder with lsblk and multipath -ll on the node. Exclude the device in multipath.conf, or unmount what was left.
        limit: Do not force it while another node may still write to the volume.
  - match: [found errors on device, UNEXPECTED INCONSISTENCY, Structure needs cleaning, "can't read superblock", bad superblock on /dev]
    says: The file system is damaged, or is not of the type that the volume names.
    remedies:
      - do: Compare fsType with what blkid says of the device. If they agree, take a snapshot and repair the file system while no pod uses it.
        limit: A repair can drop data.
  - match: [operation with the given Volume, 'code = Aborted']
    says: An earlier call for this volume still runs in the driver, so this error hides the first one.
    remedies:
      - do: Find the first error for the volume in the log of the driver's pod on that node. It is often a storage server that the node cannot reach.
        limit: Restarting the driver's pod ends the hung call, and the next one hangs too unless the reason is gone.
  - match: [DeadlineExceeded, context deadline exceeded]
    says: The driver did not answer within the kubelet's two minutes.
    remedies:
      - do: Read the log of the driver's pod on that node for the step that hangs, and test the network path from the node to the storage.
        limit: The kubelet's log has nothing more, as it only gave up waiting.
  - match: ['csi.sock', 'code = Unavailable']
    says: The driver's socket on the node does not answer.
    remedies:
      - do: See why the driver's pod on that node is down or restarts.
        limit: FUSE mounts that it served die with it, so their pods must be recreated.
  - match: [invalid character, unexpected end of JSON input]
    says: A FlexVolume driver printed something that is not JSON.
    remedies:
      - do: Run the driver by hand on the node. It must print one JSON object and nothing else, on either stream.
        limit: FlexVolume is deprecated, so prefer a CSI driver where there is one.
  - match: [WaitForAttach failed, Failed to find device path, 'device ... not found', iscsiadm]
    says: The volume counts as attached, but its device does not appear on the node.
    remedies:
      - do: Look for the device with lsblk and in dmesg on the node, and check the iSCSI or Fibre Channel login.
        limit: If the storage has it attached elsewhere, the VolumeAttachment is out of date, and the pod must move.
  - match: ['/api/v1/namespaces/']
    component: kube-apiserver
    says: The kubelet's request for the volume's content did not get an answer from the API server.
    remedies:
      - do: Check the network path from the node to the API server, and the kubelet's credentials.
        limit: Every new pod on that node waits until the kubelet reaches the API server.
remedies:
  - do: Read the reason at the end of the message, and the log of the storage driver's pod on that node at the same time.
    limit: The kubelet backs off for up to 2m2s, so the pod may wait that long after the fix.
examples:
  - text: |
      Warning  FailedMount  40s (x9 over 12m)  kubelet  MountVolume.SetUp failed for volume "share" : mount failed: exit status 32
      Mounting command: mount
      Output: mount.nfs: access denied by server while mounting 192.0.2.9:/share
    says: [refuses this node]
  - text: |
      Warning  FailedMount  9m  kubelet  MountVolume.SetUp failed for volume "rules" : failed to sync configmap cache: timed out waiting for the condition
      Warning  FailedMount  5s (x12 over 9m)  kubelet  MountVolume.SetUp failed for volume "sock" : hostPath type check failed: /run/a.sock is not a socket file
    says: [hostPath.type]
  - text: 'MapVolume.MapPodDevice failed for volume "pv-raw" : rpc error: code = DeadlineExceeded desc = context deadline exceeded'
    says: [did not answer]
  - text: 'MountVolume.MountDevice failed for volume "pv-1" : rpc error: code = Aborted desc = an operation with the given Volume ID 7 already exists'
    says: [hides the first one]
  - want: none
    text: |
      Warning  FailedMount  5m  kubelet  MountVolume.SetUp failed for volume "pv-1" : rpc error: code = Unavailable desc = starting
      Normal   Pulled       5m  kubelet  Container image "a:1" already present on machine
      Normal   Started      5m  kubelet  Started container main
  - text: 'mount error(115): Operation now in progress'
    says: [cannot reach the storage server]
  - text: 'Warning  FailedMount  9s (x12 over 1m)  kubelet  Unable to mount volumes for pod "db_dev": exit status 32'
  - text: 'MountVolume.SetUp failed for volume "pv-1" : rpc error: code = Internal desc = Could not create volume: mkdir /data: read-only file system'
