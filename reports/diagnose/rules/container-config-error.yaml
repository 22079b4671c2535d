when: A container cannot be made or started.
# The runtime can fail in the same words, so only a known reason names the workload.
stage: containers
outranks: [container-crashing]
messages:
  - match:
      - CreateContainerConfigError
      - CreateContainerError
      - RunContainerError
      - ContainerCannotRun
      - RunInitContainerError
      - VerifyNonRootError
      - Failed to create docker container
      - Failed to create container with error
      - Failed to start container with
      - Cannot start container
      - 'Reason: StartError'
      - pod status ... StartError
      - container has runAsNonRoot
      - runAsUser breaks non-root policy
      - cannot find volume ... into container
      - failed to generate container ... spec
      - 'Error: failed to generate spec'
      - 'Error: failed to create containerd task'
      - 'Error: failed to create containerd container'
      - CreateContainer ... failed to create containerd container
      - 'Error: failed to start container'
      - 'Error: container create failed'
      - 'Error: Error response from daemon'
      - OCI runtime create failed
      - unable to start container process
      - starting container process caused
      - Cannot enforce AppArmor
      - 'Error: failed to mkdir'
      - cannot construct envvars
      - cannot be mapped to a host ID
    # The same runtime starts sandboxes and probes. A cache's timeout is no fault of the pod.
    unless: [ip addresses on network, pod sandbox, 'for "POD"', start sandbox, a sandbox for, sandbox for pod, PodSandbox, sandbox container, probe failed, probe errored, exec failed, failed to exec, failed to sync, is not running]
summary: A container of {pods} cannot be made or started.
check: kubectl describe pod {pod}
rulesOut:
  - {cause: container-crashing, why: "the program never ran, so it has no log"}
variants:
  - match: [non-numeric user]
    component: workload
    says: The image names its user, and the kubelet can prove only of a number that it is not root.
    remedies:
      - {do: "Set runAsUser to that user's number, or use the number in the image's USER.", limit: The files that the program needs must be open to that number.}
  - match: [runAsNonRoot, non-root policy]
    component: workload
    says: The pod forbids root, and the container would run as root.
    remedies:
      - do: Set runAsUser to a number other than 0, or build the image with such a USER.
        limit: The pod's securityContext also holds for init containers and injected ones, and a policy may have added it.
  - match: [executable file not found, 'exec: ... no such file', 'exec: ... permission denied', no command specified]
    component: workload
    says: The container's command is not in the image, or cannot be run.
    remedies:
      - do: Check command and args against the image. The first item is the program alone, and no volume may hide it.
        limit: Small images have no shell, and a script also fails so when its interpreter is absent.
  - match: [not a directory, error mounting, 'mkdir ... read-only file system']
    component: workload
    says: One of the container's mounts cannot be put in its place.
    remedies:
      - {do: "See that a file is mounted on a file, a folder on a folder, and nothing inside a read-only mount.", limit: A subPath that the volume lacks is made as a folder.}
  - match: [cannot find volume]
    says: The kubelet does not have the volume mounted, which happens when the pod is deleted as it starts.
    remedies:
      - {do: "See what deletes the pod, or make it again if it stays so.", limit: The kubelet's log has what became of the volume.}
  - match: [OOM-killed, memory limit too low, Minimum memory limit]
    component: workload
    says: The memory limit is too low for the runtime to start the container.
    remedies:
      - {do: "Raise it, and check its unit, where 512m is half a byte.", limit: The runtime itself needs some MiB of it.}
  - match: [apparmor, seccomp]
    component: node
    says: The node lacks the security profile that the container names, or the tool that loads it.
    remedies:
      - {do: Install it on every node that the pod may run on., limit: The scheduler does not know which nodes have it.}
  - match: [cannot construct envvars]
    component: kubelet
    says: The kubelet has not yet listed the cluster's Services, which it needs for each container's environment.
    remedies:
      - {do: Check the way from the node to the API server., limit: For a moment after a kubelet starts this is harmless.}
  - match: [cannot be mapped to a host ID]
    component: workload
    says: A file in the image has an owner outside the range of IDs that the pod's user namespace maps, which is 65,536 by default.
    remedies:
      - {do: "Build the image with lower user and group IDs, or raise the kubelet's userNamespaces.idsPerPod.", limit: That setting exists from 1.33.}
remedies:
  - do: Read the reason in the pod's event "Failed", or in the container's state. If it names a field of the pod, correct that in the controller's template. Otherwise read the runtime's log.
    limit: The status alone does not give the reason. The most common is a secret, ConfigMap or key that the environment names and that does not exist.
examples:
  - text: 'Warning  Failed  5s (x8 over 2m)  kubelet  Error: container has runAsNonRoot and image has non-numeric user (app), cannot verify user is non-root'
    says: [that user's number]
  - text: |
      Warning  Failed   1m (x4 over 2m)  kubelet  Error: failed to create containerd task: failed to create shim task: OCI runtime create failed: exec: "serve": executable file not found in $PATH: unknown
      Warning  BackOff  5s (x9 over 2m)  kubelet  Back-off restarting failed container main in pod web-0_a(1)
    says: [command is not in the image]
  - want: sandbox-failure
    text: 'Failed to create pod sandbox: rpc error: code = Unknown desc = failed to create containerd task: OCI runtime create failed: unable to start container process'
