when: In a trial, a change took 30 s or more to reach a running pod's volume (5 s if the symptom showed), and no longer than the pod's next sync.
component: kubelet
stage: readiness
remedies:
  - do: Change an annotation of the pod after the write, which makes the kubelet sync it at once.
    limit: It needs a write for each pod, and the program must still read its files again.
  - name: shorter-sync
    who: node
    do: Lower syncFrequency in the kubelet's configuration.
    limit: Every pod is then synced more often, which costs CPU, and under the Get strategy requests.
    set: {cluster.kubeletConfig.syncFrequency: 10s}
sentences:
  update: |
    {{evidence}} A change to {{template "object" .Change}} {{if .Delivery.After}}reached{{else}}had not reached{{end}}
    {{name .Delivery.Pod}} after {{span .Wait}}.
    {{if gt .Count 1}}{{evidence}} {{count .Count "delivery"}} took {{span .Shortest}} or more.{{end}}
    {{check}} kubectl annotate pod {{podArg .Change.Namespace .Delivery.Pod}} --overwrite touched=$(date +%s)
    # a sync follows at once
  volume-sync-delay: |
    {{summary}} A change waits for its pod's next sync to reach the volume, which took up to {{span .Wait}}.
    {{template "update" .}}
    {{evidence}} With any cache strategy, a volume is written only when its pod is synced: every 60 to 90 s by default.
