when: In a trial, a container failed to start once, and the kubelet did not try again for 40 s.
component: kubelet
stage: containers
outranks: [container-config-error, runtime-container-timeout]
summary: A container of {pods} failed to start once, and the kubelet did not try again.
remedies:
  - do: Delete the pod so that it is created again, and upgrade the kubelet to its latest patch release.
    limit: The first failure had a reason of its own, which the quoted line gives.
sentences:
  start-not-retried: |
    {{evidence}} A kubelet normally tries again after 10 to 15 s, but no event follows the failure.
    {{template "waits"}} {{range messages.Lines}}{{quote .}}{{end}}
