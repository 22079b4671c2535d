when: A kubelet keeps failing to reach the API server, or to read its own Node from it.
component: kube-apiserver or the network to it
scope: node
outranks: [node-not-ready, status-update-failed, token-request-failed, network-not-ready, volume-mount-failed]
messages:
  - match:
      - Unable to register node ... dial tcp
      - Error updating node status ... dial tcp
      - Error updating node status ... Client.Timeout exceeded
      - Failed to ensure lease exists ... dial tcp
      - Failed to ensure lease exists ... Client.Timeout exceeded
      # Go reports the same timeout in either of two ways.
      - 'Failed to ensure lease exists ... ": context deadline exceeded'
      - 'Error updating node status ... ": context deadline exceeded'
      - failed to ensure node lease exists ... dial tcp
      - Failed to update lease ... dial tcp
      - 'Failed to list {group}.Node: ... dial tcp'
      - 'Failed to list {group}.Service: ... dial tcp'
      - 'Failed to list {group}.Pod: ... dial tcp'
      - 'Failed to list {group}.Node: ... x509: '
      - 'Failed to list {group}.Node: Unauthorized'
      - 'Failed to list {group}.Node: ... TLS handshake timeout'
      - Unable to write event ... dial tcp
      - Failed to get status for pod ... dial tcp
      - Failed to contact API server ... dial tcp
      - Unable to register node ... TLS handshake timeout
      - 'Unable to register node ... : EOF'
      - 'Error updating node status ... x509: '
      - 'Unable to register node ... x509: '
      - Unable to register node ... Unauthorized
      - Error updating node status ... Unauthorized
      - Unable to register node ... is forbidden
    # A kubelet that runs the API server as a static pod says these until that is up.
    minCount: 4
summary: The kubelet cannot reach the API server, so no pod can start on its node.
check: kubectl get --raw '/readyz?verbose' --kubeconfig /etc/kubernetes/kubelet.conf
rulesOut:
  - {cause: kubelet-api-throttling, why: "the requests were sent, and failed"}
variants:
  - match: [connection refused]
    says: Nothing listens at the API server's address.
    remedies:
      - do: Check that the address is right. On a control-plane node, find the API server and etcd with crictl ps -a, and read their logs.
        limit: A new control-plane node reports this until its static pods are up.
  - match: ['x509: ', Unauthorized]
    says: The connection works, but one side does not accept the other's certificate.
    remedies:
      - do: Check the node's clock, the dates of both certificates, and that the server's certificate includes its address.
        limit: A kubelet cannot renew a certificate that has already expired.
  - match: [is forbidden]
    says: The API server answers, but refuses the kubelet's identity.
    remedies:
      - do: Give the kubelet credentials for the user system:node:NAME in the group system:nodes, with the node's own name.
        limit: The API server must also run the Node authorizer.
remedies:
  - do: From the node, try the address in the message. Check DNS, routes, firewalls, any proxy settings, and the load balancer in front of the API server.
    limit: Running containers go on meanwhile, but the node's pods are evicted after 5 minutes by default.
examples:
  - text: 'E0102 10:00:00.000000 1 kubelet_node_status.go:96] "Unable to register node with API server" err="Post \"https://192.0.2.1:6443/api/v1/nodes\": dial tcp 192.0.2.1:6443: connect: connection refused"'
    says: [Nothing listens]
  - text: 'E0102 10:00:00.000000 1 reflector.go:188] Failed to list *api.Node: Get http://192.0.2.1:8080/api/v1/nodes: dial tcp 192.0.2.1:8080: getsockopt: no route to host'
  - text: 'E0102 10:00:00.000000 1 controller.go:145] "Failed to ensure lease exists, will retry" err="Get \"https://192.0.2.1:6443/apis/coordination.k8s.io/v1/namespaces/kube-node-lease/leases/a?timeout=10s\": context deadline exceeded"'
