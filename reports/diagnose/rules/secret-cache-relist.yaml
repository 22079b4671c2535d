when: >-
  LISTs exceed the node's distinct objects by a quarter, with no pod deleted and no restart. In a log alone: LISTs of the
  same objects are cut off in batches a whole number of minutes apart, at least twice.
component: kubelet
stage: volumes
scope: node
remedies:
  - name: fixed-sweep
    who: node
    do: "Upgrade the kubelet to a release with the fix: 1.21.5, 1.22.2 or any later one."
    limit: The repeats end, but one LIST for each object still waits in the limiter.
    set: {cluster.kubernetes: 1.22.4, cluster.kubelet: null}
  - name: higher-qps
  - name: fewer-objects
  - name: strategy-without-sweep
    who: node
    do: Set configMapAndSecretChangeDetectionStrategy to Get or Cache, which have no sweep.
    limit: Their GETs use the same limiter, and recur for as long as the pod runs.
    set: {cluster.kubeletConfig.configMapAndSecretChangeDetectionStrategy: Get}
bugs:
  - link: https://github.com/kubernetes/kubernetes/issues/104579
