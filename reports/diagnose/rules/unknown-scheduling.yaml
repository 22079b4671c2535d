cause: unknown
next:
  - {ask: Give the events of the pods and of their controller (kubectl get events)., lacking: events}
  - ask: If no event mentions the pods, see whether the scheduler and the controller manager run.
sentences:
  unknown-scheduling: |
    {{summary}} {{count (len pods) "pod"}} waited to be created or to get a node, and the evidence does not say why.
    {{template "waits"}} {{template "statuses"}} {{range facts.Lines pod}}{{quote .}}{{end}}
