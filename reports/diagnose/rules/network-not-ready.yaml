when: A node has no network plugin, so its kubelet starts only pods on the host's network.
component: network plugin
stage: sandbox
scope: node
outranks: [node-not-ready]
messages:
  - match:
      - NetworkNotReady
      - node status NetworkUnavailable=True
      - network is not ready
      - runtime network not ready
      - NetworkPluginNotReady
      - NetworkReady=false
      - cni plugin not initialized
      - cni config uninitialized
      - No CNI configuration file in
      - Unable to update cni config
      - network plugin is not ready
      - No networks found in /
    # Multus has the same words for one of a pod's further networks, and containerd while a plugin writes its file.
    unless: [delegate, after receiving fs change event]
  # containerd says this once as it starts, before any plugin can have run.
  - match: [no network config found in]
    unless: [after receiving fs change event]
    minCount: 3
summary: The node has no working network plugin, so pods cannot start there.
check: kubectl get pods -A -o wide --field-selector spec.nodeName={node}
rulesOut:
  - {cause: missing-object, why: 'the kubelet does not fetch objects for a pod that it will not start, and then calls them "not registered"'}
variants:
  - match: [PodCIDR]
    component: kube-controller-manager
    says: The node has not been given a range of pod addresses.
    remedies:
      - do: Run the controller manager with --allocate-node-cidrs and a --cluster-cidr that has room for one more node.
        limit: The cluster's range holds a fixed number of nodes' ranges.
remedies:
  - do: Install a network plugin, or see why its DaemonSet's pod on that node has not written a file to /etc/cni/net.d.
    limit: A new node reports this for a short while, until that pod has run.
  - do: If the file is there, check that the runtime reads that folder, and restart the runtime.
    limit: Some distributions, such as K3s, keep both the configuration and the programs in folders of their own.
examples:
  - text: 'Warning  NetworkNotReady  3s (x90 over 3m)  kubelet  network is not ready: container runtime network not ready: NetworkReady=false reason:NetworkPluginNotReady message:Network plugin returns error: No CNI configuration file in /etc/cni/net.d/'
  - want: none
    text: |
      E0102 10:00:01.000000 1 kubelet.go:2900] "Container runtime network not ready" networkReady="NetworkReady=false reason:NetworkPluginNotReady message:Network plugin returns error: cni plugin not initialized"
      I0102 10:00:04.000000 1 kubelet_node_status.go:488] "Fast updating node status as it just became ready"
