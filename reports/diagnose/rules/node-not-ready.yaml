when: A node is not Ready, or its kubelet has stopped reporting, and no message says more.
component: node
scope: node
messages:
  - match: [node status Ready=False, node status Ready=Unknown, Kubelet stopped posting node status]
summary: A node is not Ready, so its pods neither start nor get traffic.
check: kubectl describe node {node}
variants:
  - match: [Ready=Unknown, stopped posting]
    says: Its kubelet has stopped reporting, so the states of its pods are out of date.
    remedies:
      - do: Check that the machine and its kubelet run, and that the kubelet reaches the API server.
        limit: Its pods are evicted after 5 minutes by default, and stay Terminating until the node returns or is deleted.
remedies:
  - do: Read the message of the node's Ready condition, and the kubelet's log there.
    limit: A new node is not Ready until its network plugin runs.
sentences:
  node-not-ready: |
    {{summary}} A node was not Ready for a time, which turned {pods} unready.
    {{evidence}} The node controller reported NodeNotReady for these pods, and none of their containers restarted.
examples:
  - text: |
      NAME     STATUS     ROLES    AGE   VERSION
      node-1   NotReady   <none>   9d    v1.31.4
