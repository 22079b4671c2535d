when: A secret, ConfigMap, claim or key stays "not found".
component: workload
stage: volumes
# A container's status says only that its configuration is at fault.
outranks: [container-config-error]
# Each is often made a moment after its pod.
messages:
  - match: ['secret "{name}" not found', 'secrets "{name}" not found']
    subject: secret {name}
    minCount: 3
    unless: &elsewhere [pull secret, provision volume, AttachVolume., Error from server, pod sandbox]
  - match: ['configmap "{name}" not found', 'configmaps "{name}" not found']
    subject: configmap {name}
    minCount: 3
    unless: *elsewhere
  - match: ['persistentvolumeclaims "{name}" not found']
    subject: persistentvolumeclaim {name}
    minCount: 3
    unless: *elsewhere
  - match: ['persistentvolumes "{name}" not found']
    subject: persistentvolume {name}
    minCount: 3
    unless: *elsewhere
  - match: ['references non-existent {kind} key: {name}', 'references non-existent {kind} key']
    subject: key {name}
    minCount: 3
summary: "The start of {pods} waits for something that does not exist: {subjects}."
check: kubectl get secrets,configmaps,pvc -n {namespace}
rulesOut:
  - {cause: kubelet-api-throttling, why: "the lookup was answered, and the answer was that there is no such thing"}
variants:
  - match: [references non-existent, "couldn't find key"]
    says: The object exists, but the kubelet's copy of it lacks the key.
    remedies:
      - do: Add the key, correct its name, or mark the reference optional.
        limit: If an immutable object was recreated with the key, the kubelet keeps the old one until no pod on the node uses it. Give the new one a new name.
  - match: ['"kube-root-ca.crt" not found']
    component: kube-controller-manager
    says: The controller manager puts this ConfigMap in every namespace, unless that is being deleted.
    remedies:
      - do: Check that the namespace is not Terminating, and that the controller manager runs, with --root-ca-file.
        limit: No pod with a token can start in that namespace meanwhile.
  - match: ['persistentvolumeclaim ... not found']
    says: A claim must be in its pod's namespace.
    remedies:
      - do: Create the claim there, or correct claimName. For a StatefulSet, delete the pod, and it comes back with its claim.
        limit: A claim cannot be optional, and a new one is empty.
  - match: ['-cert" not found', '-certs" not found', '-tls" not found', '-admission" not found']
    says: By its name this is a certificate, which a controller or an install Job usually creates.
    remedies:
      - do: Read the status of the Certificate, or the log of the Job, to see why it was not created.
        limit: The kubelet backs off for up to 2m2s, so the pod may wait that long again.
remedies:
  - do: Create the object in the pod's namespace, correct its name, or mark the reference optional.
    limit: The kubelet backs off for up to 2m2s, so the pod may wait that long again.
bugs:
  - link: https://github.com/kubernetes/kubernetes/issues/131589
    match: [references non-existent, "couldn't find key"]
examples:
  - text: 'MountVolume.SetUp failed for volume "conf" : configmap "settings" not found'
    says: [configmap settings]
  - text: 'Warning  FailedMount  9s (x8 over 2m)  kubelet  MountVolume.SetUp failed for volume "v" : references non-existent secret key: password'
    says: [lacks the key]
  - want: none
    text: |
      Warning  FailedMount  5m (x2 over 5m)  kubelet  MountVolume.SetUp failed for volume "v" : secret "key" not found
      Normal   Pulled       5m               kubelet  Container image "a:1" already present on machine
      Normal   Started      5m               kubelet  Started container main
