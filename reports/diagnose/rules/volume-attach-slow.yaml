# It is found from the event that ends the attaching.
cause: volume-mount-slow
component: CSI driver
stage: attach
phases: [attach]
summary: The volumes of {pods} take long to be attached to the node.
check: kubectl get volumeattachments
remedies:
  - do: Read the logs of the driver's controller and its attacher, for a slow or rate-limited storage API, or a volume that another node still holds.
    limit: After the attaching, the kubelet may wait up to 10 s more for its next status report.
  - do: Raise the attacher's --worker-threads, if many volumes are attached at once.
    limit: It helps only with the queue, and adds load on the storage API.
