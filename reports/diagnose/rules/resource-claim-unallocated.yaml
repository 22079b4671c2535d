# A claim is created and allocated before its pod has a node.
cause: resource-claim-failed
stage: scheduling
outranks: [unschedulable]
messages:
  - match: [cannot allocate all claims, FailedResourceClaimCreation, 'resourceclaim.resource.k8s.io "{name}" not found']
summary: A ResourceClaim of {pods} gets no device, so the pod gets no node.
remedies:
  - do: Check that the claim, its template and its DeviceClass exist, and that a ResourceSlice lists a free device that fits.
    limit: A driver publishes its slices only while its kubelet plugin runs.
examples:
  - text: 'Warning  FailedScheduling  1m  default-scheduler  0/3 nodes are available: 3 cannot allocate all claims.'
