# It is found from the times of a pull's start and end.
when: A pull takes long, or waits long for its turn.
component: container runtime
stage: pull
phases: [pull, pull queue]
summary: The start of {pods} waits for a slow image pull.
check: kubectl describe pod {pod}
rulesOut:
  - {cause: image-pull, why: the pull did not fail}
remedies:
  - name: parallel-pulls
    do: Set serializeImagePulls to false in the kubelet's configuration, so that one large pull does not hold up the others.
    limit: It helps only with the time spent waiting for a turn. The pulls then share the node's network and disk; from 1.27 maxParallelImagePulls bounds them.
    who: node
    set: {cluster.kubeletConfig.serializeImagePulls: false}
  - do: Make the image smaller, serve it from a nearer registry, or put it on the nodes ahead of time.
    limit: Unpacking is limited by the node's disk and CPU, which a nearer registry does not change.
sentences:
  pulls: |
    {{range .}}{{evidence}}
      {{if not .Done}}The pull of {{name .Image}} began {{span .Took}} ago, and nothing shows its end.
      {{else if eq .Image "*"}}By the kubelet's own tracker, the pod's pulls took {{span .Took}}.
      {{else if ge .Queued 1.0}}The pull of {{name .Image}} took {{span .Took}}, of which it waited {{span .Queued}} for
        other pulls.
      {{else}}The pull of {{name .Image}} took {{if .Coarse}}{{atLeast .Took}}{{else}}{{span .Took}}{{end}}.{{end}}
      {{range .Lines}}{{quote .}}{{end}}
    {{end}}
examples:
  - text: Normal  Pulled  1m  kubelet  Successfully pulled image "a:1" in 2.1s (7m3s including waiting)
    says: [serializeImagePulls]
  - want: none
    text: |
      Normal  Pulled   1m  kubelet  Successfully pulled image "a:1" in 2.1s (2.1s including waiting)
      Normal  Started  1m  kubelet  Started container main
