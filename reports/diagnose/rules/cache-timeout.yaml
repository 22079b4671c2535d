cause: unknown
component: kubelet
stage: volumes
scope: node
outranks: [mount-timeout]
messages:
  - match: ['failed to sync {kind} cache']
    subject: "{kind}"
    minCount: 2
  # The same, as older kubelets word it.
  - match: ["couldn't propagate object cache"]
    minCount: 2
summary: The kubelet's cache of a secret or ConfigMap is not filled within its timeout of one second, and this message does not say why.
check: kubectl describe pod {pod}
bugs:
  - link: https://github.com/kubernetes/kubernetes/issues/104579
  - link: https://github.com/kubernetes/kubernetes/issues/117972
    match: [pull secret ... failed to sync secret cache]
examples:
  - text: 'Warning  FailedMount  9s (x14 over 9m)  kubelet  MountVolume.SetUp failed for volume "v" : failed to sync secret cache: timed out waiting for the condition'
  - want: none
    text: |
      Warning  FailedMount  9m  kubelet  MountVolume.SetUp failed for volume "v" : failed to sync configmap cache: timed out waiting for the condition
      Normal   Pulled       9m  kubelet  Container image "a:1" already present on machine
      Normal   Started      9m  kubelet  Started container main
