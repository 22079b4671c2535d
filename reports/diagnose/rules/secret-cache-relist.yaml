when: >-
  LISTs exceed the node's distinct objects by a quarter, with no pod deleted and no restart. In a log alone: LISTs of the
  same objects are cut off in batches a whole number of minutes apart, at least twice. Without a log or metrics it is
  estimated from cache timeouts, many secrets and a release that has the bug.
component: kubelet
stage: volumes
scope: node
check: journalctl -u kubelet | grep 'Reflector ListAndWatch' | grep -o 'object-[^ ]*' | sort | uniq -c | sort -rn | head
remedies:
  - name: fixed-sweep
    who: node
    do: "Upgrade the kubelet to a release with the fix: 1.21.5, 1.22.2 or any later one."
    limit: The repeats end, but one LIST for each object still waits in the limiter.
    set: {cluster.kubernetes: 1.22.4, cluster.kubelet: null}
  - name: higher-qps
  - name: fewer-objects
  - name: strategy-without-sweep
    who: node
    do: Set configMapAndSecretChangeDetectionStrategy to Get or Cache, which have no sweep.
    limit: Their GETs use the same limiter, and recur for as long as the pod runs.
    set: {cluster.kubeletConfig.configMapAndSecretChangeDetectionStrategy: Get}
sentences:
  secret-cache-relist: |
    {{summary}} The kubelet drops secret and ConfigMap LISTs that wait in its own limiter, and repeats them:
    {{if and .Counted .Live}}{{span .Uses.Settled}} after the last pod came, it still made {{count .Fetched "LIST"}} in
      {{span .Work.At}}, for {{count .Uses.Objects "object"}}.
    {{else if and .Counted facts.Trial .Objects (gt .Fetched .Objects)}}it made {{count .Fetched "LIST"}} for
      {{count .Objects "object"}}.
    {{else}}its log has {{count .Lists.Count "LIST"}} of over 10 s for {{count .Lists.Distinct "object"}}.{{end}}
    {{if and .Limit.QPS .Objects}}{{evidence}} One LIST for each object would have passed the limiter in
      {{.Limit.Sum .Objects}}.{{end}}
    {{with .Lists.Repeats}}{{evidence}} The log shows {{count . "LIST"}} that began soon after the same object's last one.
      {{range $.Lists.Example}}{{quote .}}{{end}}{{end}}
    {{with .Lists.Sweeps}}{{evidence}} They were cut off in {{.}} batches, whole minutes apart: idle watches are stopped
      once a minute.{{end}}
    {{with .Version}}{{evidence}} The kubelet is {{name .}}. The sweep came in 1.21.0, and kubernetes/kubernetes#104604
      keeps it off LISTs that have not finished.{{end}}
    {{template "waits"}} {{template "other causes"}}
  known relist: |
    {{summary}} This fits the known bug kubernetes/kubernetes#104579, which `podstall run secret-stall` repeats: each minute,
    kubelet {{name .Version}} drops the LISTs of secrets and ConfigMaps that still wait in its own limiter.
    {{evidence}} The kubelet's cache times out, and {{number .Objects}} distinct secrets and ConfigMaps take at least
    {{.Limit.Sum .Objects}} to pass the limiter.
    {{evidence}} This rests on the release, the count and the message. Nothing was measured.
    {{next}} To confirm it, give some minutes of the kubelet's log (journalctl -u kubelet), with its "Reflector
    ListAndWatch" lines.
    {{template "waits"}}
bugs:
  - link: https://github.com/kubernetes/kubernetes/issues/104579
