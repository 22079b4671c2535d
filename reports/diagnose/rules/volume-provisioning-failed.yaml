when: A claim gets no volume, as its provisioner fails or is absent.
component: storage provisioner
stage: scheduling
outranks: [unschedulable]
messages:
  - match:
      - ProvisioningFailed
      - FailedBinding
      - failed to provision volume
      - no persistent volumes available for this claim
      - storageclass.storage.k8s.io "{class}" not found
      - Cannot bind to requested volume
      - already bound to a different claim
      - Bound claim has lost
      - 'binding volumes: '
      - failed to bind volumes
      - AssumePod failed ... provisioning failed
      - error syncing claim
      - CreateVolume failed
      - Could not create volume
      - error generating accessibility requirements
      - error processing PVC ... PVC is not bound
      - error processing PVC ... has non-bound phase
    # A conflict is tried again at once.
    unless: [the object has been modified]
  # Every new claim gets this, and again every 15 s while it waits.
  - match: [waiting for a volume to be created, ExternalProvisioning]
    minCount: 3
summary: A claim gets no volume, so its pod cannot start.
check: kubectl describe pvc -n {namespace}
rulesOut:
  - {cause: unschedulable, why: "the scheduler waits for the claim, and more nodes would not help"}
variants:
  - match: [no storage class is set]
    component: workload
    says: The claim names no StorageClass, none is the default, and no existing volume fits it.
    remedies:
      - do: Name a class in the claim, mark one with storageclass.kubernetes.io/is-default-class, or create a PersistentVolume that fits.
        limit: Before 1.26 a new default does not reach claims that exist, which must be recreated.
  - match: ['storageclass.storage.k8s.io ... not found']
    component: workload
    says: The claim names a StorageClass that does not exist.
    remedies:
      - do: Create that class, or recreate the claim with one that kubectl get storageclass lists.
        limit: A claim's class cannot be edited, and a StatefulSet keeps its old claims.
  - match: [Cannot bind to requested volume, already bound to a different claim, Bound claim has lost]
    component: workload
    says: The volume that the claim names is gone, is taken, or differs in class, size or access mode.
    remedies:
      - do: Make the claim and the PersistentVolume agree. A Released volume binds again once its spec.claimRef is removed.
        limit: The old data is still on a Released volume, and the new claim's pods can read it.
  - match: [UnauthorizedOperation, AuthorizationFailed, AccessDenied, PermissionDenied, not authorized, Unauthenticated, credential, error getting secret, failed to get secret]
    says: The provisioner has no credentials, or the storage refuses them.
    remedies:
      - do: Give the driver's controller an identity that may create volumes, and check the secrets that the StorageClass names.
        limit: The controller's pod must be recreated to pick up a new identity.
  - match: [ResourceExhausted, exceeded quota, quota exceeded, QUOTA_EXCEEDED, QuotaExceeded, LimitExceeded, insufficient, not enough, no space]
    says: The storage is out of space or quota.
    remedies:
      - do: Raise the quota or add space, ask for less, or delete volumes that are Released.
        limit: With the reclaim policy Retain, deleting a claim frees nothing.
  - match: [accessibility requirements, topology]
    says: The provisioner cannot tell in which zone or on which node to create the volume.
    remedies:
      - do: Check that the driver's node plugin runs on the chosen node, and that the class's allowedTopologies include it.
        limit: A node gets its topology labels only once the plugin has registered there.
  - match: [not supported, InvalidArgument, only support]
    component: workload
    says: The driver does not offer what the claim or its class asks for.
    remedies:
      - do: Check the access mode, the size and the class's parameters. Block storage does not give ReadWriteMany as a file system.
        limit: Neither a claim's access modes nor a class's parameters can be edited.
  - match: [failed to provision volume]
    says: The provisioner tried, and gave the reason at the end of the message.
  - match: [waiting for a volume to be created, ExternalProvisioning]
    says: No provisioner has answered the claim.
    remedies:
      - do: Check that the provisioner which the StorageClass names is installed, under exactly that name, and that its pod runs.
        limit: After an upgrade, a class for a built-in plugin needs that plugin's CSI driver.
remedies:
  - do: Read the claim's events, and the logs of csi-provisioner and of the driver in the controller's pod.
    limit: The pod's own events only say that the claim is unbound. The provisioner backs off for up to 5 minutes.
examples:
  - text: |
      4s  Warning  FailedScheduling    pod/db-0                      0/3 nodes are available: pod has unbound immediate PersistentVolumeClaims.
      9s  Warning  ProvisioningFailed  persistentvolumeclaim/data-0  storageclass.storage.k8s.io "fast" not found
    says: [StorageClass that does not exist]
  - text: Normal  ExternalProvisioning  4s (x41 over 10m)  persistentvolume-controller  Waiting for a volume to be created either by the external provisioner 'disk.example.invalid' or manually by the system administrator.
    says: [No provisioner has answered]
  - text: 'Warning  ProvisioningFailed  4s (x6 over 1m)  disk.example.invalid  failed to provision volume with StorageClass "fast": error getting secret key in namespace a: secrets "key" not found'
    says: [no credentials]
  - text: 'Warning  FailedScheduling  2m  default-scheduler  running PreBind plugin "VolumeBinding": binding volumes: context deadline exceeded'
