when: >-
  The requests that a start needs take 1 s or more (5 s on a saturated machine), by the API server's own metrics or by the
  kubelet's once they have left its limiter; or the server keeps answering with 429 or a timeout.
component: kube-apiserver
stage: volumes
scope: node
outranks: [volume-mount-failed, token-request-failed, status-update-failed]
messages:
  - match:
      - received too many requests
      - server-side throttling
      - "etcdserver: request timed out"
      - unable to return a response in the time allotted
      - request did not complete within
    # It is a webhook that keeps a pod's creation for that long.
    unless: ['Error creating: ']
    minCount: 5
  # The API server's own trace of a slow request. A watch or a client's trace has neither mark.
  - match: ['etcd3 ... (total time: {took})', 'url:/api ... (total time: {took})']
    atLeast: 5s
    minCount: 2
summary: The API server keeps rejecting requests, or answers them slowly.
check: kubectl get --raw /metrics | grep -E '^apiserver_(request_duration_seconds_(sum|count)|flowcontrol_rejected)'
remedies:
  - do: Look at etcd's latency, at admission webhooks, at the priority level that serves the nodes, and at any proxy or load balancer between them and the server.
    limit: Raising the kubelet's QPS would only add to the load.
sentences:
  server: |
    {{with facts.SlowestRequests}}{{evidence}} The API server was slowest at {{.Name}}: {{span (mean .Tally)}} on average,
      against an objective of 1 s.{{end}}
    {{with facts.Server}}{{with .Rejected}}{{evidence}} It rejected {{count . "request"}} for lack of capacity.{{end}}{{end}}
    {{template "busy machine"}}
    {{rulesOut "kubelet-api-throttling"}} these requests had already left the kubelet's limiter
  server times: |
    {{with facts.SlowestRequests}}{{summary}} The API server is slow: by its own count, {{number .Count}} {{.Name}} took
      {{span (mean .Tally)}} on average.{{end}}
    {{template "server"}} {{template "waits"}}
  shedding: |
    {{summary}} The API server is shedding load: it refused the kubelet {{number kubelet.Work.Rejected}} times with 429.
    {{template "reads"}} {{template "server"}} {{template "waits"}}
  the way: |
    {{summary}} The API server, or the network path to it, is slow: requests took up to {{span .Each}} each after the limiter.
    {{if .OnTheWay}}{{evidence}} The server's own timings lack that time, so it is lost in a proxy, a load balancer or the
      network.{{end}}
    {{template "reads"}} {{template "server"}} {{template "waits"}}
examples:
  - text: 'Warning  FailedMount  9s (x9 over 4m)  kubelet  MountVolume.SetUp failed for volume "t" : failed to fetch token: etcdserver: request timed out'
  - text: |
      I0102 10:00:06.000000 1 trace.go:236] Trace[1]: "List" url:/api/v1/secrets,verb:LIST (02-Jan-2026 10:00:00.000) (total time: 6000ms):
      I0102 10:00:17.000000 1 trace.go:236] Trace[2]: "Get" url:/api/v1/namespaces/a/pods/b,verb:GET (02-Jan-2026 10:00:10.000) (total time: 7000ms):
  - want: admission-failed
    text: 'Warning  FailedCreate  25m  replicaset-controller  Error creating: Timeout: request did not complete within requested timeout 30s'
