when: >-
  The kubelet used half a core or more while pods waited, and the limiter does not account for the wait. A kubelet that
  other work starves of CPU is not blamed.
component: kubelet
stage: volumes
scope: node
phases: [volumes]
check: kubectl get --raw /api/v1/nodes/{node}/proxy/debug/pprof/profile > cpu.pprof && go tool pprof -top cpu.pprof
remedies:
  - name: projected-volume
    who: workload
    do: "Use fewer volumes: each secret volume is a mount of its own, and one projected volume can hold them all."
    limit: Each object is still fetched once.
    set: {batches.*.secrets.mount: projected, batches.*.configMaps.mount: projected}
  - do: Start fewer pods at once on a node, or give the kubelet more CPU.
    limit: The cost of each mount grows with the mount table, and more cores do not help its serial loops.
sentences:
  kubelet-cpu-bound: |
    {{summary}} The kubelet is bound by its own CPU: it used {{printf "%.1f" .}} cores for as long as its pods waited
    {{- with kubelet}}
    {{- if .ManyMounts}}, with a mount table of up to {{number (.Peak .Mounts)}} entries
    {{- else if .Uses.Volumes}}, with {{count .Uses.Volumes "volume"}} to mount for {{count .Uses.Pods "pod"}}{{end}}.
    {{with .Hot}}{{with index . 0}}Its hottest function was {{.Function}}, with {{percent .Share}} of a profile.{{end}}{{end}}
    {{evidence}} The figure is CPU time that the kubelet was given, so other work on the machine cannot have raised it.
    {{with .Peak .Mounts}}{{evidence}} The node's mount table grew to {{number .}} entries.{{end}}
    {{with .Hot}}{{evidence}} A CPU profile found it in
      {{range $i, $_ := .}}{{if $i}}, {{end}}{{.Function}} ({{percent .Share}}){{end}}.{{end}}
    {{with and others.Unthrottled .Queue}}{{rulesOut "kubelet-api-throttling"}} its {{count .All.Count "read"}} waited
      {{span (mean .All)}} on average in the limiter{{end}}
    {{end}}
    {{template "waits"}} {{template "other causes"}}
