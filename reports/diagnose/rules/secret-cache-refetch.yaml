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
sentences:
  secret-cache-refetch: |
    {{summary}} The kubelet fetches its pods' secrets and ConfigMaps again as it syncs them:
    {{count facts.Server.Gets.Count "GET"}} for {{count . "object"}}.
    {{evidence}} Its strategy keeps no watch. Get fetches at every sync, and Cache fetches when a copy has expired.
    {{check}} kubectl get nodes -o jsonpath='{..annotations.node\.alpha\.kubernetes\.io/ttl}'
bugs:
  - link: https://github.com/kubernetes/kubernetes/issues/120126
