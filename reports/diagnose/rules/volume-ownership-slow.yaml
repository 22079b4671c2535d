when: The kubelet takes long to give a volume's files to the pod's fsGroup, by its warning after 30 s or, in a trial, by its own timings.
component: kubelet
stage: volumes
phases: [volumes]
messages:
  - match:
      - Setting volume ownership for
      - setting volume ownership could be slow
      - VolumePermissionChangeInProgress
    # Old kubelets say it of every volume, at once. These kinds are never large.
    unless: ['kubernetes.io~configmap', 'kubernetes.io~secret', 'kubernetes.io~projected', 'kubernetes.io~downward-api', 'kubernetes.io~empty-dir']
    proves: 30s
summary: The kubelet changes the group of every file in a volume before it starts {pods}.
check: kubectl get pod {pod} -o jsonpath='{.spec.securityContext}'
rulesOut:
  - {cause: volume-mount-failed, why: the kubelet walks a volume only once it is mounted}
remedies:
  - name: skip-ownership-walk
    do: Set securityContext.fsGroupChangePolicy to OnRootMismatch, so that a volume whose top folder is right is not walked.
    limit: The first mount still walks it all. Let that finish, as the top folder is changed last.
    who: workload
    releases: ["1.20-"]
    set: {batches.*.podTemplate.spec.securityContext.fsGroupChangePolicy: OnRootMismatch}
  - do: Drop fsGroup and give the files their group once, or use a driver that sets the group as a mount option.
    limit: A new, empty volume then belongs to root until something changes it.
examples:
  - text: Warning  VolumePermissionChangeInProgress  50s  kubelet  Setting volume ownership for /var/lib/kubelet/pods/1/volumes/kubernetes.io~csi/pv-1/mount, processed 900000 files.
    says: [OnRootMismatch]
  - want: none
    text: W0102 10:00:00.000000 1 volume_linux.go:49] Setting volume ownership for /var/lib/kubelet/pods/1/volumes/kubernetes.io~secret/key and fsGroup set. If the volume has a lot of files then setting volume ownership could be slow
