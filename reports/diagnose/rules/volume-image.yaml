# An image volume is mounted as its container is made, which is after the pull.
cause: volume-mount-failed
component: container runtime
stage: containers
outranks: [container-config-error]
messages:
  - match: [failed to mount image volume, ImageVolumeMountFailed]
summary: The runtime cannot mount an image volume of {pods}.
remedies:
  - do: Read the reason at the end of the message. Check that the runtime supports image volumes, and that the image has any subPath that the pod names.
    limit: containerd supports them from 2.1, and CRI-O from 1.31.
examples:
  - text: 'Error: failed to mount image volume: no such device'
