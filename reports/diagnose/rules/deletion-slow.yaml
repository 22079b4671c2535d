# A deletion that was slow, and has ended.
cause: stuck-terminating
stage: termination
remedies:
  - do: Find the pod in the logs of the kubelet and the runtime. Compare the time of the deletion with that of StopContainer, and that with the container's exit.
    limit: A late StopContainer is the kubelet's delay. A late exit is the container's or its preStop hook's.
sentences:
  deletion-slow: |
    {{summary}} The deletion of {pods} took up to {{span pod.Age}}.
    {{template "deletion"}}
    {{if eq pod.Reason "ContainerCreating"}}
      {{evidence}} It was deleted before any container had started, so no program can have delayed it.
      {{with pod.LongestPhase}}{{if .To}}The kubelet went on with its start, which spent {{span .To}} in the phase
        "{{.Phase}}".{{end}}{{end}}
    {{else}}
      {{component}}
      {{evidence}} {{if not pod.Running}}It was deleted before all of its containers had started.{{end}} The evidence does
      not show whether the kubelet was late to stop the containers, or a container was slow to exit.
    {{end}}
