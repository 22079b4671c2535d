apiVersion: podstall/v1
name: namespace-per-pod
description: With a namespace and a secret for each pod, running pods are reported late, until the kubelet's rate limit is raised.
source: https://github.com/kubernetes/kubernetes/issues/80647

cluster:
  kubernetes: 1.25.3

# Nothing is cached for a new namespace, and the kubelet's fetches share one rate
# limit with its status updates. This rate needs more than 5 requests a second,
# but is low enough for a small machine's CPUs.
batches:
  - name: tenants
    pods: 60
    namespaces: 60
    rate: 1.5
    secrets: {count: 1}

variants:
  - name: default-limit
  - name: higher-limit
    set: {cluster.kubeletConfig: {kubeAPIQPS: 50, kubeAPIBurst: 100}}

trials: 2
timeout: 3m
# A third of the pods miss Kubernetes' own objective for a start.
symptom: {notReadyAfter: 5s, pods: 20}
