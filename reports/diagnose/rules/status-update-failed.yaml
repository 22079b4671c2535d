when: The kubelet keeps failing to report a pod's status, so the pod may run without being seen to.
component: kubelet
messages:
  - match:
      - Failed to update status for pod
      - failed to patch status ... for pod
      - Status update on pod ... aborted
    # The pod has been deleted, and needs no status.
    unless: ['" not found', 'Precondition failed: UID']
  - match: [Pod was deleted and then recreated]
    minCount: 3
summary: The kubelet cannot report the status of {pods}, so what kubectl shows is out of date.
check: crictl ps -a
variants:
  - match: [is invalid, Invalid value, 'Forbidden: ']
    component: kube-apiserver
    says: The API server rejects the patch, so every retry fails in the same way.
    remedies:
      - do: Look at the field that the error names. Upgrade to the latest patch release, and exempt pods/status from any webhook that changes pods.
        limit: A new pod with the same spec gets the same error.
  - match: [deleted and then recreated]
    says: The kubelet holds the status of an earlier pod of that name.
    remedies:
      - {do: Restart the kubelet., limit: "Once, as a pod is replaced, this is harmless."}
  - match: [dial tcp, use of closed network connection, connection lost, Timeout exceeded, deadline exceeded, Unauthorized]
    says: The kubelet cannot reach the API server.
    remedies:
      - {do: "Check the network path from the node to the API server, and the kubelet's certificate. Restart the kubelet if it keeps using a dead connection.", limit: "Once the node counts as unreachable, its pods are evicted after 5 minutes by default."}
remedies:
  - do: Compare the containers on the node with the pod's status, and read the reason at the very end of the log's line.
    limit: The line holds the whole patch first, so viewers often cut the reason off.
bugs:
  - link: https://github.com/kubernetes/kubernetes/issues/129907
examples:
  - text: |
      I0102 10:00:00.000000 1 status_manager.go:927] "Failed to update status for pod" pod="a/web-0" err="failed to patch status: Pod \"web-0\" is invalid: spec: Invalid value"
      I0102 10:00:10.000000 1 status_manager.go:927] "Failed to update status for pod" pod="a/web-0" err="failed to patch status: Pod \"web-0\" is invalid: spec: Invalid value"
      I0102 10:00:20.000000 1 status_manager.go:927] "Failed to update status for pod" pod="a/web-0" err="failed to patch status: Pod \"web-0\" is invalid: spec: Invalid value"
    says: [rejects the patch]
