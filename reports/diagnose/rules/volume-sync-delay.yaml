when: In a trial, a change took 30 s or more to reach a running pod's volume (5 s if the symptom showed), and no longer than the pod's next sync.
component: kubelet
stage: readiness
remedies:
  - do: Change an annotation of the pod after the write, which makes the kubelet sync it at once.
    limit: It takes a write for each pod, and the program must still read its files again.
  - name: shorter-sync
    who: node
    do: Lower syncFrequency in the kubelet's configuration.
    limit: Every pod is then synced more often, which costs CPU, and under the Get strategy requests.
    set: {cluster.kubeletConfig.syncFrequency: 10s}
