cause: unknown
stage: readiness
sentences:
  unknown-readiness: |
    {{summary}} {{count (len pods) "pod"}} started but did not become ready, and
    {{if and pod.Gated facts.Operator.Busy}}the operator has {{count facts.Operator.Busy "thread"}} inside a handler: that
      suggests a call which never returns. No other pod is seen to wait for a lock or a thread.
    {{else}}the evidence does not say why.{{end}}
    {{template "waits"}} {{template "statuses"}} {{range facts.Lines pod}}{{quote .}}{{end}}
    {{if pod.Gated}}
      {{component}} operator
      {{evidence}} A readiness gate is closed, and only a controller can open it, not the kubelet.
      {{template "handlers"}}
    {{else}}{{next}} See the containers' readiness probes and logs: kubectl logs {pod}{{end}}
