when: '"no relationship found between node" recurs, or is the last message about a pod.'
component: kube-apiserver
stage: volumes
scope: node
outranks: [volume-mount-failed, token-request-failed, missing-object, status-update-failed]
messages:
  - match:
      - '{kind}s "{name}" is forbidden ... no relationship found between'
      - '{kind}s "{name}" is forbidden ... no path found to object'
    subject: "{kind} {name}"
    # The authorizer learns of a new pod a moment after its kubelet does.
    minCount: 5
  # This one has failed a pod's whole sync.
  # The same with its beginning cut off, and the API server's side of it.
  - match: [no relationship found between node, NODE DENY]
    unless: ['s "{name}" is forbidden']
    minCount: 5
  - match: ['failed to fetch PVC ... {kind}s "{name}" is forbidden ... no relationship found between node']
    subject: "{kind} {name}"
summary: "The API server's node authorizer keeps refusing the kubelet what its pods need: {subjects}."
check: kubectl auth can-i get secret/SECRET -n NAMESPACE --as system:node:{node} --as-group system:nodes
rulesOut:
  - {cause: kubelet-api-throttling, why: "the requests reached the API server, which answered Forbidden"}
variants:
  - match: [volumeattachments]
    component: attach/detach controller
    says: A node may read only its own VolumeAttachment, and this one is most likely gone, though the node's status still lists the volume as attached.
    check: kubectl get volumeattachments
    remedies:
      - do: Move the pod to another node, or delete it and wait until the volume has left the node's status.
        limit: The kubelet's credentials are not at fault.
remedies:
  - do: Check that the kubelet's credentials are for system:node:NAME, with the name under which the node is registered.
    limit: Static pods cannot use secrets or ConfigMaps at all.
  - do: If the names match, see whether the API server is behind in its watch of pods.
    limit: Granting nodes access to all secrets would hide the fault, and expose the secrets.
examples:
  - text: |
      MountVolume.SetUp failed for volume "v" : secrets "db" is forbidden: User "system:node:a" cannot get resource "secrets": no relationship found between node 'a' and this object
    says: [secret db]
  - text: |
      User "system:node:a" cannot get resource "volumeattachments" at the cluster scope: no relationship found between node 'a' and this object
    says: [VolumeAttachment]
