cause: unknown
stage: volumes
messages:
  - match: ['"{namespace}"/"{name}" not registered']
    minCount: 5
summary: The kubelet does not fetch the secrets and ConfigMaps of {pods}, because it is not running that pod. After a pod has ended this is harmless.
check: kubectl describe pod {pod}
next:
  - ask: If the pod has not ended, see whether its node is Ready. A node without a network plugin says this of every pod.
bugs:
  - link: https://github.com/kubernetes/kubernetes/issues/105204
examples:
  - text: 'Warning  FailedMount  9s (x20 over 25m)  kubelet  MountVolume.SetUp failed for volume "token" : object "a"/"kube-root-ca.crt" not registered'
  - want: none
    text: |
      Normal   Started      4m               kubelet  Started container job
      Warning  FailedMount  3m (x3 over 3m)  kubelet  MountVolume.SetUp failed for volume "token" : object "a"/"kube-root-ca.crt" not registered
