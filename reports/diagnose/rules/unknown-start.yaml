# A start that no cause explains. If a message shows the delay, that message's rule gives the summary.
cause: unknown
sentences:
  unknown-start: |
    {{if messages}}{{template "messages"}}{{else}}
      {{summary}} {{count (len pods) "pod"}} {{if eq (len pods) 1}}was{{else}}were{{end}} slow to
      {{if pod.Running | and pod.Stuck}}become ready{{else}}start{{end}}, and the evidence does not say why.
      {{template "waits"}}
    {{end}}
    {{range pods}}{{with .Unmounted}}{{evidence}} Still not mounted: {{names .}}.{{break}}{{end}}{{end}}
    {{quote kubelet.Lists.Line}} {{template "statuses"}} {{template "machine" pod}}
    {{if or others.CacheTimesOut kubelet.SlowRequests}}{{template "requests" kubelet}}
    {{else if not finding.Next}}{{template "what next"}}{{end}}
    {{with others}}{{if .Unthrottled}}{{rulesOut "kubelet-api-throttling"}} the kubelet's limiter accounts for
      {{if lt .Delay 1.0}}none{{else}}only {{span .Delay}}{{end}} of the wait{{end}}{{end}}
    {{template "other causes"}}
  what next: |
    {{next}}
    {{if facts.Trial}}Read the kubelet's and the runtime's logs in the trial's folder, for the longest phase.
    {{else if not facts.HasEvents}}Give the pod's events (kubectl describe pod), which say at which step it waits.
    {{else if not kubelet.WholeLog}}Give the kubelet's log from the pod's node (journalctl -u kubelet), for the time of the
      wait.
    {{else}}Give the container runtime's log (journalctl -u containerd), for the time of the wait.{{end}}
  machine: |
    {{with .LongestPhase}}{{if .To}}{{evidence}} The longest phase of {{name $.Name}} was {{.Phase}}, with
      {{span .To}}.{{end}}{{end}}
    {{with facts.Busiest .}}{{evidence}} The busiest components were
      {{range $i, $_ := .}}{{if $i}}, {{end}}{{.Component}} on {{name .Machine}} ({{printf "%.1f" .Cores}} cores){{end}}.
    {{end}}
    {{if facts.Saturated}}{{evidence}} Other work competed for the CPUs, which slows every component. Run the trial again on
      a quiet machine.{{end}}
