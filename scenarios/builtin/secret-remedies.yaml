apiVersion: podstall/v1
name: secret-remedies
description: Tries one remedy at a time for two pods with 300 secrets each that are stuck on 1.21.
source: https://github.com/kubernetes/kubernetes/issues/104579

cluster:
  kubernetes: 1.21.2
  containerd: 1.4.13

batches:
  - name: drivers
    pods: 2
    secrets: {count: 300}

variants:
  - name: stock
  - name: upgrade-1.22.4
    set: {cluster.kubernetes: 1.22.4}
  # From 1.26 the kubelet needs containerd 1.6 or later.
  - name: upgrade-1.34.3
    set: {cluster.kubernetes: 1.34.3, cluster.containerd: 1.6.20}
  - name: qps-50
    set: {cluster.kubeletConfig.kubeAPIQPS: 50, cluster.kubeletConfig.kubeAPIBurst: 100}
  - name: 30-secrets
    set: {batches.drivers.secrets.count: 30}
  - name: projected
    set: {batches.drivers.secrets.mount: projected}
  - name: immutable
    set: {batches.drivers.secrets.immutable: true}
  - name: strategy-get
    set: {cluster.kubeletConfig.configMapAndSecretChangeDetectionStrategy: Get}
  - name: strategy-cache
    set: {cluster.kubeletConfig.configMapAndSecretChangeDetectionStrategy: Cache}
  - name: containerd-1.6.20
    set: {cluster.containerd: 1.6.20}

trials: 1
timeout: 5m

# As in secret-stall: a pod is stuck only if it still waits after the retry at about 260 s.
symptom: {notReadyAfter: 4m40s}
