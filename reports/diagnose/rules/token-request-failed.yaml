when: The kubelet cannot get a service account token for a pod's volume.
component: kube-apiserver
stage: volumes
messages:
  - match:
      - for volume "{volume}" ... failed to fetch token
      - projected volume {volume} ... failed to fetch token
      - failed to fetch token
      - token ... expired and refresh failed
      - UID in the bound object reference
      - get service account token ... failed
      - 'cannot create resource "serviceaccounts/token"'
      # The kubelet's own spelling.
      - failed to get service accoount token
    subject: "{volume}"
    # A registry's client has the same words.
    unless: [pull image, pull and unpack, failed to authorize, resolve reference]
summary: The kubelet cannot get a service account token for {pods}.
check: kubectl describe pod {pod}
variants:
  - match: [could not find the requested resource, TokenRequest endpoints]
    says: The API server does not serve token requests.
    remedies:
      - do: Start the API server with --service-account-issuer and --service-account-signing-key-file.
        limit: Every API server needs both. From 1.20 none starts without them.
  - match: ['serviceaccounts ... not found']
    component: workload
    says: The pod's service account was deleted after the pod was created.
    remedies:
      - do: Recreate the service account, or delete the pod if it should have been deleted too.
        limit: Tokens of the old account stay invalid, so its other pods must be recreated too.
  - match: [UID in the bound object reference, 'pods ... not found']
    component: workload
    says: The token is for a pod that has been deleted, or replaced by one of the same name.
    remedies:
      - do: Find what deletes the pod while it starts, such as two controllers that both own it, or a webhook that changes what a controller compares.
        limit: Once or twice after a deletion this is harmless, and the new pod is not held up by it.
  - match: [dial tcp, i/o timeout, connection refused, TLS handshake, connection lost, deadline exceeded, 'x509: ']
    says: The request did not reach the API server, or got no answer.
    remedies:
      - do: Check the network path from the node to the API server, with any load balancer and proxy on it.
        limit: Every new pod with a token waits on that node until the kubelet reaches the API server.
  - match: [Unauthorized, is forbidden, provide credentials]
    says: The API server refuses the kubelet.
    remedies:
      - do: Check that the kubelet's certificate has not expired, that it names this node, and that the API server runs the Node authorizer.
        limit: From 1.33 a node may ask only for the audiences that its pods' volumes name.
remedies:
  - do: Read the reason at the end of the message, and the API server's log for serviceaccounts/token at that time.
    limit: Each pod's token is a request of its own, so a cache does not help.
  - do: Set automountServiceAccountToken to false for pods that do not use the API.
    limit: It does not remove a token volume that the pod, or a webhook, adds itself.
examples:
  - text: 'Warning  FailedMount  9s (x8 over 2m)  kubelet  MountVolume.SetUp failed for volume "kube-api-access-aaaaa" : failed to fetch token: serviceaccounts "web" not found'
    says: [service account was deleted]
  - text: 'MountVolume.SetUp failed for volume "id" : failed to fetch token: the API server does not have TokenRequest endpoints enabled'
    says: [--service-account-issuer]
  - want: image-pull
    text: 'Failed to pull image "a:1": failed to authorize: failed to fetch token: 401 Unauthorized'
