cause: unknown
summary: A change was slow to reach a pod's volume, and the evidence does not say why.
sentences:
  unknown-update: |
    {{template "update" .}}
    {{check}} kubectl describe pod {{podArg .Change.Namespace .Delivery.Pod}}
    {{if .Deleted}}
      {{summary}} A change did not reach a pod's volume, because the kubelet does not sync a pod that is being deleted.
      {{next}} Let the program read what it needs before its pod is deleted, or fetch it from the API.
    {{else if .Error}}{{next}} Read the quoted error: a pod's volumes are not refreshed while its sync fails. {{quote .Error}}
    {{else}}{{next}} Give the trial a longer timeout: a pod is synced every 60 to 90 s by default.{{end}}
