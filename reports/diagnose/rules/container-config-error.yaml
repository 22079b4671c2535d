when: A container cannot be created or started.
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
summary: A container of {pods} cannot be created or started.
check: kubectl describe pod {pod}
rulesOut:
  - {cause: container-crashing, why: "the program never ran, so it has no log"}
variants:
  - match: [non-numeric user]
    component: workload
    says: The image gives its user as a name, and the kubelet needs a numeric user ID to check that it is not root.
    remedies:
      - {do: "Set runAsUser to that user's number, or use the number in the image's USER.", limit: The files that the program needs must be accessible to that user ID.}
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
        limit: Small images have no shell, and a script fails in the same way when its interpreter is missing.
  - match: [not a directory, error mounting, 'mkdir ... read-only file system']
    component: workload
    says: One of the container's mounts cannot be mounted at its path.
    remedies:
      - {do: "Check that a file is mounted on a file, a folder on a folder, and nothing inside a read-only mount.", limit: A subPath that is not in the volume is created as a folder.}
  - match: [cannot find volume]
    says: The kubelet does not have the volume mounted, which happens when the pod is deleted as it starts.
    remedies:
      - {do: "Find what deletes the pod, or recreate the pod if the error stays.", limit: The kubelet's log shows what happened to the volume.}
  - match: [OOM-killed, memory limit too low, Minimum memory limit]
    component: workload
    says: The memory limit is too low for the runtime to start the container.
    remedies:
      - {do: "Raise the limit, and check its unit: 512m means half a byte, not 512Mi.", limit: The runtime itself needs some MiB of it.}
  - match: [apparmor, seccomp]
    component: node
    says: The node lacks the security profile that the container names, or the tool that loads it.
    remedies:
      - {do: Install it on every node that the pod may run on., limit: The scheduler does not know which nodes have it.}
  - match: [cannot construct envvars]
    component: kubelet
    says: The kubelet has not yet listed the cluster's Services, which it needs for each container's environment.
    remedies:
      - {do: Check the network path from the node to the API server., limit: For a moment after a kubelet starts this is harmless.}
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
