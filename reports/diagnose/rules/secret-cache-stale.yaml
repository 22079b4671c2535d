when: >-
  In a trial, a pod started with content that the API server had already replaced, or a change had not reached a running pod
  after 100 s, which is past its next sync, or the kubelet's LISTs keep asking for a version that its server lacks.
component: kubelet
stage: volumes
outranks: [missing-object, stale-not-found]
remedies:
  - do: Give new content a new name, as immutable objects are meant to be used, or stop every pod on the node that uses the old one first.
    limit: Each change of name replaces the pods.
  - name: mutable-objects
    who: workload
    do: Do not mark an object immutable if it is ever recreated under the same name.
    limit: The kubelet then keeps a watch open for it.
    set: {batches.*.secrets.immutable: false, batches.*.configMaps.immutable: false}
  - name: strategy-get
sentences:
  stale reads: |
    {{summary}} The kubelet's cache is stale: {{names .Pods}} started with content that the API server no longer held.
    {{evidence}} The volume of {{name (index .Pods 0)}} had revision {{.Read}} of {{template "object" .}}, which had been
    {{if eq .Held -1}}deleted{{else}}replaced by revision {{.Held}}{{end}} {{span .Before}} before the pod was created.
    {{evidence}}
    {{if not kubelet.Watches}}The kubelet's strategy is {{name kubelet.Config.Strategy}}.
    {{else if .Immutable}}The object is immutable, so the kubelet keeps this copy, unwatched, while any of its pods uses
      it.{{end}}
    {{rulesOut "missing-object"}} the pod's volume was mounted, with the old content
    {{check}} kubectl get {{lower (name .Kind)}} {{podArg .Namespace .Name}} -o yaml # and compare it with the pod's files
  object: |
    {{if eq .Kind "Secret"}}secret{{else}}{{name .Kind}}{{end}} {{name .Name -}}
  secret-cache-stale: |
    {{summary}} The kubelet's cache is stale: a pod's volume kept old content for {{atLeast .Wait}}, which is past the pod's
    next sync.
    {{template "update" .}}
    {{evidence}} A pod is synced every 60 to 90 s, unless the kubelet's syncFrequency is longer than its default.
bugs:
  - link: https://github.com/kubernetes/kubernetes/issues/131589
    match: [object is immutable]
