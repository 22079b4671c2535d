cause: runtime-unresponsive
stage: containers
outranks: [container-config-error]
messages:
  - match:
      - 'Failed ... kubelet ... Error: context deadline exceeded'
      - 'Failed Error: context deadline exceeded'
      - 'Failed pod/ ... Error: context deadline exceeded'
      - 'operation timeout: context deadline exceeded'
      - CreateContainerError ... context deadline exceeded
      - RunContainerError ... context deadline exceeded
      - CreateContainer in sandbox ... DeadlineExceeded
      - StartContainer ... from runtime service failed ... DeadlineExceeded
      - failed to reserve container name
      # Older kubelets give the code as a number.
      - to create container ... code = 4 desc
      - to start container ... code = 4 desc
      - StartContainer ... code = 4 desc
      - Failed to create container ... context deadline exceeded
      - error reserving ctr name
      - Creation of container ... not yet finished
      - 'Error: kubelet may be retrying requests that are timing out'
      - The container name ... is already in use by container
    unless: [for volume, pull image, ErrImagePull, probe failed, probe errored, ExecSync, sandbox for pod, pod sandbox, PodSandbox, KillContainer, StopContainer]
examples:
  - text: |
      Normal   Pulled  1m (x4 over 7m)  kubelet  Container image "a:1" already present on machine
      Warning  Failed  1m (x3 over 5m)  kubelet  Error: context deadline exceeded
  - text: 'Failed to create container with error: rpc error: code = 4 desc = context deadline exceeded'
