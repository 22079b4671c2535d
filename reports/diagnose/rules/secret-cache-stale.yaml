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
    do: Do not mark an object immutable if it is ever made again under the same name.
    limit: The kubelet then keeps a watch open for it.
    set: {batches.*.secrets.immutable: false, batches.*.configMaps.immutable: false}
  - name: strategy-get
bugs:
  - link: https://github.com/kubernetes/kubernetes/issues/131589
    match: [object is immutable]
