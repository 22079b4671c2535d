when: A pod's ResourceClaim cannot be created, allocated or prepared on its node.
component: DRA driver
stage: sandbox
messages:
  - match:
      - FailedPrepareDynamicResources
      - Failed to prepare dynamic resources
      - NodePrepareResources failed
      - DRA driver {driver} is not registered
      - not found in the list of registered DRA plugins
summary: The devices that {pods} claims cannot be prepared.
check: kubectl get resourceclaims,resourceslices -n {namespace}
variants:
  - match: [is not registered, registered DRA plugins]
    says: The claim's driver is not registered on the pod's node.
    remedies:
      - do: Check that the driver's kubelet plugin has a running pod on that node, under the name that the claim's allocation has.
        limit: A ResourceSlice can outlive its driver, and the scheduler goes on using it.
remedies:
  - do: Read the reason at the end of the message, and the log of the driver's pod on that node.
    limit: The kubelet tries again at the pod's next sync, which can take over a minute.
examples:
  - text: 'Warning  FailedPrepareDynamicResources  9s (x4 over 4m)  kubelet  Failed to prepare dynamic resources: NodePrepareResources failed for claim a/gpu: device is busy'
