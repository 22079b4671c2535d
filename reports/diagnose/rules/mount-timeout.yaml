cause: unknown
component: kubelet
stage: volumes
messages:
  - match:
      - Unable to attach or mount volumes
      - Unable to mount volumes for pod
      - timeout expired waiting for volumes
      # All that current kubelets leave of it.
      - unmounted volumes=[
    proves: 2m3s
    # The kubelet stops waiting for a pod that is deleted.
    unless: [context canceled]
summary: The volumes of {pods} are not mounted in time, and this message does not say why.
check: kubectl describe pod {pod}
next:
  - ask: Give the kubelet's log from that node. The reason is in the lines that name the unmounted volume, or its PersistentVolume.
    lacking: kubelet-log
  - ask: Give the events of the pod and of its claims, where a failed attachment shows.
    lacking: events
  - ask: If the volume is a claim and no error names it, a call hangs. Read the log of the storage driver's pod on that node.
examples:
  - text: 'E0102 10:00:00.000000 1 pod_workers.go:1301] "Error syncing pod, skipping" err="unmounted volumes=[data], unattached volumes=[], failed to process volumes=[]: context deadline exceeded" pod="a/web-0"'
  - text: 'Warning  FailedMount  1m (x9 over 20m)  kubelet  Unable to attach or mount volumes: unmounted volumes=[data], unattached volumes=[data]: timed out waiting for the condition'
