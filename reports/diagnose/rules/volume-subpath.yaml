# A subPath is mounted as its container is made, which is after the pull.
cause: volume-mount-failed
component: kubelet
stage: containers
outranks: [container-config-error]
messages:
  - match:
      - failed to prepare subPath for volumeMount
      - failed to create subPath directory for volumeMount
summary: The kubelet cannot mount a subPath for {pods}.
check: kubectl describe pod {pod}
remedies:
  - do: Find "subPath" in the kubelet's log, which has the reason. Check that the path is in the volume, and that root may create folders there.
    limit: The event leaves the reason out, as it could reveal the node's paths. If the volume's mount has gone stale, only a new pod helps.
examples:
  - text: |
      Normal   Pulled  9s (x8 over 2m)  kubelet  Container image "a:1" already present on machine
      Warning  Failed  9s (x8 over 2m)  kubelet  Error: failed to prepare subPath for volumeMount "data" of container "main"
    says: [subPath]
