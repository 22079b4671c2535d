when: The limiter is the bottleneck, and most of what passes it is lookups of claims and volumes.
component: kubelet
stage: volumes
scope: node
remedies:
  - name: higher-qps
  - do: Spread pods that have many claims over more nodes, or start them apart.
    limit: Each claim still costs two requests, one after the other.
bugs:
  - link: https://github.com/kubernetes/kubernetes/issues/112209
