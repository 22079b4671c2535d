# Warnings that healthy nodes give, and that hold no pod up.
cause: none
messages:
  - match:
      # A pod that was deleted.
      - 'pods "{name}" not found'
      # While a kubelet starts.
      - pleg has yet to be successful
      - container runtime status check may not have completed yet
      - invalid capacity 0 on image filesystem
      - Image garbage collection failed once
      - container factory failed
      # The pod starts without these.
      - Nameserver limits
      - Search Line limits were exceeded
      - DNSConfigForming
      - MissingClusterDNS
      - does not have ClusterDNS IP configured
      - Failed calling webhook, failing open
      - would violate PodSecurity
      - FailedToRetrieveImagePullSecret
      - Unable to retrieve some image pull secrets
      - Unable to retrieve pull secret ... not found
      # A second request to remove what is already gone.
      - ContainerStatus ... from runtime service failed ... NotFound
      - DeleteContainer returned error ... not found
      - status for pod ... pods "{name}" not found
      - skip schedule deleting pod
      # 1.35 says it at each sync of a healthy pod.
      - probe already exists for container
      # Old kubelets say it of every volume, however small.
      - Setting volume ownership for
examples:
  - text: |
      Warning  DNSConfigForming  5s (x90 over 2h)  kubelet  Nameserver limits were exceeded, some nameservers have been omitted
  - text: |
      Warning  FailedToRetrieveImagePullSecret  5s (x90 over 2h)  kubelet  Unable to retrieve some image pull secrets (key); attempting to pull the image may not succeed.
