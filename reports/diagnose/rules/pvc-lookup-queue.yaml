when: The limiter is the bottleneck, and most of what passes it is lookups of claims and volumes.
component: kubelet
stage: volumes
scope: node
remedies:
  - name: higher-qps
  - do: Spread pods that have many claims over more nodes, or start them at different times.
    limit: Each claim still costs two requests, one after the other.
sentences:
  pvc-lookup-queue: |
    {{summary}} The kubelet looks up each claim and its volume in turn, through its own limiter{{template "its limiter" .}},
    and every new pod waits behind them:
    {{if and .Work .Work.Claims .Work.Claims.Count}}{{count .Work.Claims.Count "lookup"}} took
      {{span .Work.Claims.Seconds}} in all.
    {{else if .Lookups}}{{count .Uses.Claims "claim"}} need {{count .Lookups "lookup"}}.
    {{else}}{{number .Throttled.Claims}} of the {{count .Throttled.Count "wait"}} in its log were theirs.{{end}}
    {{if and .Lookups (not .Assumed)}}
      {{evidence}} The lookups for {{count .Uses.Claims "claim"}} take at least {{.Limit.Sum .Lookups}}.
      {{rulesOut "secret-cache-relist"}} the node's pods use only {{count .Uses.Objects "secret or ConfigMap object"}}
    {{end}}
    {{with .Queue}}{{evidence}} Its {{count .All.Count "read"}} of all kinds waited {{span (mean .All)}} on average in the
      limiter.{{end}}
    {{template "queue" .}} {{quote .Throttled.ClaimLine}} {{template "other causes"}}
bugs:
  - link: https://github.com/kubernetes/kubernetes/issues/112209
