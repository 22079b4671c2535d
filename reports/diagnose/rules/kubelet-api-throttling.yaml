when: >-
  Requests queue in the kubelet's own limiter. This is read from its limiter metric, or before 1.22 from its request time
  less the API server's, or from a logged wait of 5 s or a run of shorter ones.
component: kubelet
stage: volumes
scope: node
phases: [volumes]
remedies:
  - name: higher-qps
    who: node
    do: Raise kubeAPIQPS and kubeAPIBurst in the kubelet's configuration; 50 and 100 are the defaults from Kubernetes 1.27.
    limit: It needs a restart of the kubelet, a managed service may not allow it, and the API server gets the same requests sooner.
    set: {cluster.kubeletConfig.kubeAPIQPS: 200, cluster.kubeletConfig.kubeAPIBurst: 400}
  - name: streaming-lists
    who: cluster
    do: Turn on the feature gates WatchListClient in the kubelet and WatchList in the API server, so that secrets and ConfigMaps skip the limiter. Both are on from 1.35.
    limit: Tokens, claims and statuses still pass the limiter.
    set: {cluster.featureGates.WatchListClient: true, cluster.featureGates.WatchList: true}
    releases: [1.32-1.34]
  - name: fewer-objects
    who: workload
    do: "Use fewer distinct secrets and ConfigMaps on a node: merge them into one with many keys, or share them between pods."
    limit: An object holds 1 MiB at most. In a projected volume, or marked immutable, each object still needs a LIST of its own.
    set: {batches.*.secrets.sharing: batch, batches.*.configMaps.sharing: batch}
    releases: ["-1.34"]
  - name: newer-release
    who: cluster
    do: Upgrade to 1.27 or later, whose kubelet may make 50 requests a second in place of 5.
    limit: An upgrade changes much else, so test it first with podstall upgrade.
    set: {cluster.kubernetes: 1.29.4, cluster.kubelet: null}
    releases: ["-1.26"]
sentences:
  its limiter: |
    {{if not .Assumed}} of {{.Limit.QPS}} a second{{end -}}
  queue: |
    {{with .Throttled}}{{if .Count}}{{evidence}} The log has {{count .Count "wait"}} of up to {{span .Longest}}. The
      kubelet logs only a sample.{{end}}{{end}}
    {{if gt (.Peak .Queued) 1.0}}{{evidence}} A goroutine profile caught {{count (.Peak .Queued) "request"}} in the limiter
      at once.{{end}}
    {{check}} {{if .Work}}kubectl get --raw /api/v1/nodes/{node}/proxy/metrics |
      grep -E '^rest_client_(rate_limiter|request)_duration_seconds_(sum|count)'
      {{else}}journalctl -u kubelet | grep -E 'Throttling request took|client-side throttling'{{end}}
    {{template "waits"}}
  kubelet-api-throttling: |
    {{summary}} The kubelet is throttling itself:
    {{if and .Queue .Queue.All.Seconds}}{{with .Queue}}
      {{if .MostlyFetches}}{{count .Fetches.Count (or (and $.Watches "LIST") "GET")}} waited {{span (mean .Fetches)}}
      {{else}}{{count .All.Count "request"}} waited {{span (mean .All)}}{{end}}
      on average in its limiter{{template "its limiter" $}}
      {{- with .Answer}}, and the API server answered each in {{span .}}{{end}}.
      {{evidence}} Its {{count .All.Count "read"}} of all kinds waited {{span (mean .All)}} on average
      {{- if $.Work.Limiter}}, by its own metric{{else}}: the kubelet's time for them, less the API server's{{end}}.
    {{end}}{{else}}
      requests waited up to {{span .Throttled.Longest}} in its limiter{{template "its limiter" .}} before they were sent.
    {{end}}
    {{if .Streams}}{{evidence}} Its secrets and ConfigMaps use watches, which skip the limiter. Tokens, claims and statuses
      do not.{{end}}
    {{if and (not .Assumed) (.Limit.Floor .Objects)}}{{evidence}} The node's pods use {{number .Objects}} distinct secrets
      and ConfigMaps, which take at least {{.Limit.Sum .Objects}} to fetch.{{end}}
    {{with and .Work .Work.Claims}}{{if ge .Seconds 3.0}}{{evidence}} Its {{count .Count "lookup"}} of claims and volumes
      stood in the same queue, one after another, for {{span .Seconds}} in all.{{end}}{{end}}
    {{template "queue" .}} {{quote .Throttled.Line}} {{quote .Lists.Line}}
    {{if .Streams}}
    {{else if and .ListedOnce facts.Trial}}{{rulesOut "secret-cache-relist"}} {{count .Fetched "LIST"}} served
      {{count .Objects "object"}}
    {{else if and (ge .Lists.Count 20) (lt .Lists.Repeats 20)}}{{rulesOut "secret-cache-relist"}} the log's
      {{count .Lists.Count "slow LIST"}} are for {{count .Lists.Distinct "distinct object"}}
    {{else if and .Watches (not facts.Trial) (lt .Lists.Count 20)}}{{next}} To check for secret-cache-relist, give some
      minutes of the kubelet's "Reflector ListAndWatch" lines.{{end}}
    {{template "other causes"}}
  estimate: |
    {{summary}} By estimate, the kubelet is throttling itself: {{number .Objects}} distinct secrets and ConfigMaps take at
    least {{.Limit.Sum .Objects}} to pass its limiter.
    {{evidence}} This is (objects - burst) / QPS, not a measurement: the kubelet's metrics were not available.
    {{if .Assumed}}{{evidence}} The limit of {{.Limit.QPS}} a second is the default of kubelet {{name .Version}}; the
      setting in force was not read.{{end}}
    {{check}} kubectl get --raw /api/v1/nodes/{node}/proxy/configz | grep -oE '"kubeAPI(QPS|Burst)":[0-9]+'
    {{template "limiter log"}} {{template "waits"}} {{template "other causes"}}
  limiter log: |
    {{next}} Give the kubelet's log from that node (journalctl -u kubelet). In it,
    {{if not kubelet.Streams}}"Waited for ... due to client-side throttling" or "Throttling request took" means
      kubelet-api-throttling; "Reflector ListAndWatch" for the same object again and again means secret-cache-relist;{{end}}
    "no relationship found between node" means node-authorizer-denial.
