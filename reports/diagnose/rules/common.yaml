# The sentences that several causes share.
cause: none
sentences:
  waits: |
    {{with waited}}{{if .Count}}{{evidence}} {waiting}
      {{if .Longest}}waited {{if gt .Count 1}}up to{{end}} {{span .Longest}}{{if .Endless}}, with no end seen{{end}}.
      {{else if eq .Count 1}}is waiting.{{else}}are waiting.{{end}}
    {{end}}{{end}}
  statuses: |
    {{range waited.Pods}}{{quote .Quote}}{{end}}
  messages: |
    {{with messages}}
    {{if gt .Count 1}}{{evidence}} It was reported at least {{number .Count}} times
      {{- if ge .Seen 1.0}}, and went on for {{atLeast .Seen}}{{end}}.{{end}}
    {{evidence}}
    {{if .Took}}The message itself gives {{span .Took}}.
    {{else if gt .Timeout .Seen}}The {{or finding.Component "kubelet"}} says this after a timeout of its own,
      {{exactly .Timeout}}; the input does not show how long the wait was.
    {{else if and (gt .BackOff .Seen) (gt .BackOff 5.0)}}The kubelet's back-off had grown to {{span .BackOff}}, so it
      had failed for about as long.{{end}}
    {{evidence}}
    {{if .Standing}}It is what the status says now.
    {{else if .Late}}The pod had already started. This keeps its volume from being refreshed, and would stop its next start.
    {{else if .Over}}That wait has ended: the pod got past this step later.
    {{else if not (or .Timed .Took)}}Nothing that follows shows that the pod got past it.{{end}}
    {{template "waits"}}
    {{range .Lines}}{{quote .}}{{end}}
    {{if eq finding.Rule "stale-not-found"}}{{with .Exists}}
      {{evidence}} The evidence shows that {{.Kind}} {{name .Name}} exists. {{quote .Row}}
    {{end}}{{else if and .Timed .Identity finding.Node (ne .Identity finding.Node)}}
      {{evidence}} The kubelet of {node} authenticates as the node {{name .Identity}}.
    {{else if eq finding.Cause "apiserver-slow"}}{{template "server"}}{{end}}
    {{end}}
  busy machine: |
    {{if facts.Saturated}}{{evidence}} Other work competed for the machine's CPUs, which may be why.{{end}}
  calls: |
    {{count .Count "call"}}
    {{- if eq .To "webhook"}} to the webhook {{name .Name}}
    {{- else}} of {{name .Operation}}{{if eq .To "csi"}} to the driver {{name .Name}}{{end}}{{end -}}
  held up: |
    {{with .Phases}}{{evidence}} {{name $.Name}} spent
      {{range $i, $_ := .}}{{if $i}} and {{end}}{{span .To}} in the phase "{{.Phase}}"{{end}}
      {{- if and $.Stuck (not $.Running)}}, and was not seen to start{{end}}.
    {{end}}
    {{with .Failure}}{{evidence}} Part of that was a failure and its back-off, which are too short for all of it.
      {{quote .}}{{end}}
    {{range .Calls}}{{evidence}} By the {{if eq .To "webhook"}}API server's{{else}}kubelet's{{end}} own count,
      {{number .Slow}} of {{template "calls" .}} took about {{span .Each}}{{if gt .Slow 1.0}} each{{end}}.
    {{end}}
    {{if .Works}}{{template "busy machine"}}{{end}}
  other causes: |
    {{with others}}
    {{with .QuickServer}}{{rulesOut "apiserver-slow"}} its slowest kind of request, {{.Name}}, took
      {{span (mean .Tally)}} on average{{end}}
    {{if .Idle}}{{rulesOut "kubelet-cpu-bound"}} the kubelet used {{printf "%.2f" .Cores}} of a core{{end}}
    {{if and .Whole (not .Missing)}}{{rulesOut "missing-object"}} the log reports no secret, ConfigMap or claim as not
      found{{end}}
    {{if and .Whole (not .Denied)}}{{rulesOut "node-authorizer-denial"}} the log has
      {{with .Denials}}{{count . "denial"}}, and none lasted{{else}}no denial{{end}}{{end}}
    {{end}}
  reads: |
    {{with kubelet.Work.Requests}}{{evidence}} The kubelet's {{count .Count "read"}} took {{span (mean .)}} on
      average.{{end}}
  threads: |
    {{range facts.Operator.Stacks}}{{evidence}} The thread dump has {{count (len .) "thread"}} in
      {{range $i, $_ := index . 0}}{{if $i}}, called from {{end}}{{name .}}{{else}}a call{{end}}.
    {{end}}
  controller log: |
    {{next}} Give the log of the controller, and the pod's YAML. With a kopf operator, "busy. lock_owner=" in either means
    that a lock is held.
  handlers: |
    {{range $handler, $_ := pod.Progress}}{{evidence}} Its handler {{name $handler}} is unfinished after
      {{count .Retries "attempt"}}. {{quote .Message}}{{end}}
    {{with facts.Operator}}
    {{if .Crashing.Count}}{{evidence}} The operator logged {{count .Crashing.Count "exception"}} in handlers.
      {{quote .Crashing.Line}}{{end}}
    {{template "threads"}}
    {{if not .Logged}}{{template "controller log"}}{{end}}
    {{next}} {{if .Threads}}Read the operator's code for the handler or call that is named above.
      {{else}}If the operator is written in Python, give a dump of its threads: py-spy dump --pid OPERATOR_PID{{end}}
    {{end}}
