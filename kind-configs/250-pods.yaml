# Room for 250 pods on a node, where the default is 110.
kind: Cluster
apiVersion: kind.x-k8s.io/v1alpha4
nodes:
  - role: control-plane
kubeadmConfigPatches:
  - |
    kind: KubeletConfiguration
    maxPods: 250
  # The default /24 has 253 addresses: too few while pods replace each other.
  - |
    kind: ClusterConfiguration
    controllerManager:
      extraArgs:
        node-cidr-mask-size: "23"
