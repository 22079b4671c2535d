when: In a trial whose symptom showed for no other cause, kubelets that do not watch made three or more GETs for each secret and ConfigMap.
component: kubelet
stage: readiness
remedies:
  - name: strategy-watch
    who: node
    do: Set configMapAndSecretChangeDetectionStrategy to Watch, the default.
    limit: The API server then keeps a watch open for each object on each node.
    set: {cluster.kubeletConfig.configMapAndSecretChangeDetectionStrategy: Watch}
  - do: Under Cache, raise the node's annotation node.alpha.kubernetes.io/ttl, or the kubelet's syncFrequency.
    limit: The controller manager sets the annotation back, and changes then take longer to reach pods.
bugs:
  - link: https://github.com/kubernetes/kubernetes/issues/120126
