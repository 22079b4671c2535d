# A missing-object finding becomes this one when the input shows the object to exist.
when: The kubelet is told that an object does not exist, though the input lists it.
component: kubelet
stage: volumes
summary: "The kubelet of {pods} keeps being told that something does not exist, though it does: {subjects}."
check: kubectl get secrets,configmaps -n {namespace}
rulesOut:
  - {cause: missing-object, why: the input lists the object}
remedies:
  - do: Check that the object is in the pod's own namespace. If it is, delete every pod on that node that uses it, or restart the kubelet, so that its cache is emptied.
    limit: The kubelet keeps one cached copy for all pods that use an object, so replacing one pod may not be enough.
  - do: Ask each API server for the object with resourceVersion=0, which its cache answers, and restart the one that does not find it.
    limit: A managed control plane does not let you reach one server.
  - name: strategy-get
    do: Set configMapAndSecretChangeDetectionStrategy to Get, which keeps no copy.
    limit: Its GETs use the kubelet's limiter, and recur for as long as the pod runs.
    who: node
    set: {cluster.kubeletConfig.configMapAndSecretChangeDetectionStrategy: Get}
examples:
  - text: |
      $ kubectl get secret db
      NAME   TYPE     DATA   AGE
      db     Opaque   1      30m

      Warning  FailedMount  20s (x18 over 25m)  kubelet  MountVolume.SetUp failed for volume "v" : secret "db" not found
