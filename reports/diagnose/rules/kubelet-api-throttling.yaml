when: >-
  Requests queue in the kubelet's own limiter. This is read from its limiter metric, or before 1.22 from its request time
  less the API server's, or from a logged wait of 5 s or a run of shorter ones.
component: kubelet
stage: volumes
scope: node
phases: [volumes]
remedies:
  - name: higher-qps
    who: node
    do: Raise kubeAPIQPS and kubeAPIBurst in the kubelet's configuration; 50 and 100 are the defaults from Kubernetes 1.27.
    limit: It takes a restart of the kubelet, a managed service may not allow it, and the API server gets the same requests sooner.
    set: {cluster.kubeletConfig.kubeAPIQPS: 200, cluster.kubeletConfig.kubeAPIBurst: 400}
  - name: streaming-lists
    who: cluster
    do: Turn on the feature gates WatchListClient in the kubelet and WatchList in the API server, so that secrets and ConfigMaps skip the limiter. Both are on from 1.35.
    limit: Tokens, claims and statuses still pass the limiter.
    set: {cluster.featureGates.WatchListClient: true, cluster.featureGates.WatchList: true}
    releases: [1.32-1.34]
  - name: fewer-objects
    who: workload
    do: "Use fewer distinct secrets and ConfigMaps on a node: merge them into one with many keys, or share them between pods."
    limit: An object holds 1 MiB at most. In a projected volume, or marked immutable, each object still needs a LIST of its own.
    set: {batches.*.secrets.sharing: batch, batches.*.configMaps.sharing: batch}
    releases: ["-1.34"]
  - name: newer-release
    who: cluster
    do: Upgrade to 1.27 or later, whose kubelet may make 50 requests a second in place of 5.
    limit: An upgrade changes much else, so gate it first.
    set: {cluster.kubernetes: 1.29.4, cluster.kubelet: null}
    releases: ["-1.26"]
