cause: node-not-ready
component: kubelet
scope: node
outranks: [apiserver-unreachable, node-not-read]
messages:
  - match:
      - failed to run Kubelet
      - failed to load Kubelet config file
      - Failed to start ContainerManager
      - unable to load bootstrap kubeconfig
      - failed to construct kubelet dependencies
      - '"command failed" err="failed to parse kubelet flag'
    # The kubelet of a new node exits until kubeadm has written its files.
    minCount: 3
summary: The kubelet exits as it starts, so its node runs no new pods.
check: journalctl -u kubelet -n 50
remedies:
  - do: Correct what the end of the message names, such as swap, the cgroup driver, a flag or a missing file.
    limit: A node that has not yet joined a cluster reports this until it does.
examples:
  - text: 'E0102 10:00:00.000000 1 run.go:74] "command failed" err="failed to run Kubelet: running with swap on is not supported"'
    says: [exits as it starts]
