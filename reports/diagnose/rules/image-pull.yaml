when: An image cannot be pulled.
component: container runtime
stage: pull
messages:
  - match:
      - Failed to pull image
      - failed to pull and unpack image
      - Back-off pulling
      - ErrImagePull
      - ImagePullBackOff
      - ErrImageNeverPull
      - InvalidImageName
      - ImageInspectError
      - RegistryUnavailable
      - SignatureValidationFailed
      - Failed to inspect image
      - Failed to apply default image tag
      - is not present with pull policy of Never
      - PullImage ... failed
      - trying and failing to pull image
      - can't be pulled
      - pull access denied
      - Error pulling image
      - Error while pulling image
      - repository does not exist or may require
      - no match for platform in manifest
      - no basic auth credentials
      - 'manifest unknown: '
      - failed to resolve reference
      - image pull failed for
      - reached your ... pull rate limit
      - 'toomanyrequests: '
    # The pause image is the sandbox's.
    unless: [sandbox image, a sandbox for, sandbox for pod, pod sandbox, PodSandbox]
summary: The image of {pods} cannot be pulled.
check: kubectl describe pod {pod}
rulesOut:
  - {cause: sandbox-failure, why: an image is pulled only once the pod has its volumes and its sandbox}
variants:
  - match: [pull QPS exceeded]
    component: kubelet
    says: The kubelet's own limit on pulls refused it, and the registry was not asked.
    remedies:
      - name: pull-qps
        do: Raise registryPullQPS and registryBurst in the kubelet's configuration, which are 5 and 10 by default.
        limit: The registry then gets the same pulls sooner.
        who: node
        set: {cluster.kubeletConfig.registryPullQPS: 50, cluster.kubeletConfig.registryBurst: 100}
  - match: [toomanyrequests, Too Many Requests, rate limit, Rate exceeded]
    component: registry
    says: The registry limits how often this address or account may pull. The image's name is not at fault.
    remedies:
      - do: Pull with credentials, or through a mirror that caches, and use imagePullPolicy IfNotPresent.
        limit: Nodes behind one address share the limit, and every retry may count against it.
  - match: [no space left on device, disk quota exceeded]
    component: node
    says: The node's disk for images is full.
    remedies:
      - {do: "Enlarge that disk, or lower imageGCHighThresholdPercent.", limit: A pull needs room for the packed and the unpacked layers at once.}
  - match: [ErrImageNeverPull, pull policy of Never]
    component: workload
    says: The pod forbids a pull, and the image is not on this node.
    remedies:
      - {do: "Load the image into the runtime of every node, under exactly that name, or allow the pull.", limit: containerd shows the kubelet only its namespace k8s.io.}
  - match: [InvalidImageName, invalid reference format, "couldn't parse image"]
    component: workload
    says: The name is not a valid reference, so no registry was asked.
    remedies:
      - {do: "Look for capitals, blanks, a scheme, an empty tag or a variable that was not filled in.", limit: The kubelet does not expand variables in an image's name.}
  - match: [no match for platform, no matching manifest, no image found in manifest list, no image found in image index]
    component: workload
    says: The image was not built for this node's architecture or system.
    remedies:
      - {do: "Build it for that platform too, or select nodes by kubernetes.io/arch.", limit: Every image of the pod must have the platform.}
  - match: ['x509: ', HTTP response to HTTPS client]
    says: The runtime does not trust the registry's certificate, or the registry has none.
    remedies:
      - {do: "Give the runtime the registry's CA, or declare the registry as plain HTTP, on every node.", limit: A pull secret cannot configure either.}
  - match: [pull access denied, Unauthorized, 403 Forbidden, no basic auth credentials, authentication required, 'denied: ', insufficient_scope]
    component: registry
    says: The registry refuses the pull. Many registries give the same answer for a repository that does not exist.
    remedies:
      - do: Check the repository's name, and that a pull secret for exactly this registry is in the pod's namespace, or that the node's identity may read it.
        limit: A pod takes its service account's pull secrets only when it is created.
  - match: [no such host, i/o timeout, connection refused, network is unreachable, no route to host, while waiting for connection, TLS handshake timeout, connection reset, server misbehaving, name resolution]
    says: The node cannot reach the registry.
    remedies:
      - do: Try crictl pull on the node, and check its DNS, its outbound access, and the proxy settings of the runtime's service.
        limit: The pull uses the node's resolver and not the cluster's, and layers often come from another host than the manifest.
  - match: [manifest unknown, ': not found', 'manifest for ... not found', 'code = NotFound', name unknown]
    component: workload
    says: The registry answered, and has no such tag or digest.
    remedies:
      - {do: "Correct the tag, or push the image.", limit: Pulls back off for up to 5 minutes; delete the pod to try at once.}
  - match: [deadline exceeded, context canceled, because of no progress, unexpected EOF]
    says: The pull was cut off before it ended.
    remedies:
      - do: Time crictl pull on the node. If it only takes long, raise the runtime's pull timeout (with Docker, the kubelet's runtimeRequestTimeout), or pull ahead of time.
        limit: A longer timeout does not help a connection that has stalled.
remedies:
  - do: Read the reason in the event "Failed to pull image", or run crictl pull on the node. It shows whether the name is wrong, access is denied or the registry is unreachable.
    limit: Pulls back off for up to 5 minutes; delete the pod to try at once.
examples:
  - text: |
      Warning  Failed   2m (x4 over 9m)   kubelet  Failed to pull image "registry.example.invalid/a:1": 429 Too Many Requests
      Normal   BackOff  5s (x30 over 9m)  kubelet  Back-off pulling image "registry.example.invalid/a:1"
    says: [limits how often]
  - text: 'Failed to pull image "registry.example.invalid/a:2": rpc error: code = NotFound desc = failed to resolve reference "registry.example.invalid/a:2": not found'
    says: [no such tag]
  - text: web-0   0/1   Init:ErrImageNeverPull   0   3m
    says: [forbids a pull]
  - want: none
    text: |
      Warning  Failed   2m  kubelet  Failed to pull image "a:1": unexpected EOF
      Normal   Pulled   2m  kubelet  Successfully pulled image "a:1" in 1s
      Normal   Started  2m  kubelet  Started container main
