when: A volume cannot be written, as its file system is full.
component: node
stage: volumes
outranks: [volume-mount-failed]
messages:
  - match:
      - for volume "{volume}" ... no space left on device
      - for volume "{volume}" ... disk quota exceeded
      - FailedMount ... no space left on device
      - kubelet/pods ... no space left on device
      - kubernetes.io~ ... no space left on device
      - error making pod data directories ... no space left
    subject: "{volume}"
    unless: [pod sandbox, pull image]
summary: There is no space to write a volume of {pods}.
check: kubectl describe node {node}
variants:
  - match: ['kubernetes.io~projected', 'kubernetes.io~secret', 'kubernetes.io~downward-api']
    says: This kind of volume is a tmpfs, which since 1.22 may be no larger than the pod's memory limit.
    remedies:
      - do: Check the unit of the pod's memory limit, where 512m is half a byte and 512Mi was meant. Otherwise look at df for that path on the node.
        limit: The tmpfs keeps the size that it was mounted with, so the pod must be recreated.
      - do: Count the node's mounts. At fs.mount-max, 100,000 by default, a new mount fails with the same words.
        limit: So many mounts are a leak, and a higher limit only delays the failure.
remedies:
  - do: Look at both df -h and df -i for the kubelet's folder on the node, and free or add what has run out.
    limit: The kubelet evicts pods and images only for the file systems that it watches.
examples:
  - text: 'Warning  FailedMount  9s (x30 over 1h)  kubelet  MountVolume.SetUp failed for volume "token" : write /var/lib/kubelet/pods/1/volumes/kubernetes.io~projected/token/..1/token: no space left on device'
    says: [memory limit]
  - text: 'MountVolume.SetUp failed for volume "scratch" : mkdir /var/lib/kubelet/pods/1/volumes/kubernetes.io~empty-dir: no space left on device'
    says: [df -i]
  - want: image-pull
    text: 'Failed to pull image "a:1": failed to extract layer: write /var/lib/containerd/x: no space left on device'
