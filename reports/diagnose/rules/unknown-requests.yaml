cause: unknown
stage: volumes
summary: The kubelet's requests are slow, but the evidence cannot tell its own limiter from a slow API server.
check: kubectl get --raw /api/v1/nodes/{node}/proxy/metrics | grep '^rest_client_'
sentences:
  unknown-requests: |
    {{quote kubelet.Lists.Line}} {{template "requests" kubelet}} {{template "other causes"}}
  requests: |
    {{if .SlowRequests}}{{template "reads"}}
    {{else if .Lists.Count}}{{evidence}} The log has {{count .Lists.Count "LIST"}} of over 10 s.{{end}}
    {{if .Streams}}{{rulesOut "kubelet-api-throttling"}} this kubelet gets secrets and ConfigMaps through watches, which skip
      its limiter
    {{else if and (not .Work) (.Limit.OldDefault.Floor .Objects)}}
      {{evidence}} By estimate, {{number .Objects}} distinct secrets and ConfigMaps pass the
      {{if .Limit.QPS}}limiter in {{.Limit.Sum .Objects}}.
      {{else}}default limiter in {{.Limit.OldDefault.Sum .Objects}} up to Kubernetes 1.26, and in
        {{.Limit.NewDefault.Sum .Objects}} up to 1.34; from 1.35 they skip it.{{end}}
    {{end}}
    {{if or facts.Trial (and .WholeLog .Work facts.Server)}}{{template "what next"}}{{else}}
      {{if not .WholeLog}}{{template "limiter log"}}{{end}}
      {{if not .Work}}{{next}} Give the kubelet's metrics: kubectl get --raw /api/v1/nodes/{node}/proxy/metrics{{end}}
      {{if not facts.Server}}{{next}} Give the API server's metrics: kubectl get --raw /metrics{{end}}
    {{end}}
