# It is found from the kubelet's timings of a driver's calls.
when: A CSI driver takes long to attach, stage or publish a volume.
component: CSI driver
stage: volumes
summary: A CSI driver takes long to mount the volumes of {pods}.
check: kubectl get --raw /api/v1/nodes/{node}/proxy/metrics | grep -E '^csi_operations_seconds_(sum|count)'
rulesOut:
  - {cause: volume-mount-failed, why: the time went into the driver's calls themselves and not into retries}
remedies:
  - do: Read the log of the driver's pod on that node, for what it waits on. That is often a device, a file system check, or the store behind it.
    limit: The kubelet gives up on a call after 2 minutes, and then begins it again.
  - do: Keep the pods that use a volume on one node, where it stays staged, and give each pod fewer volumes.
    limit: This avoids the staging, but the volume is still published for each pod.
