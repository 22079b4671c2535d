when: The limiter is the bottleneck, and most of what passes it is lookups of claims and volumes.
component: kubelet
stage: volumes
scope: node
remedies:
  - name: higher-qps
  - do: Spread pods that have many claims over more nodes, or start them apart.
    limit: Each claim still costs two requests, one after the other.
bugs:
  - title: At every sync the kubelet reads each of a pod's claims and volumes again, in one loop that new pods wait for
    link: https://github.com/kubernetes/kubernetes/issues/112209
    releases: ["-1.26"]
    scenario: pvc-queue
