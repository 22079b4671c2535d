apiVersion: podstall/v1
name: same-symptom
description: One pod is made about 20 s late in five different ways, which the diagnosis must tell apart.

batches:
  - name: web
    image: {size: 1Mi}
    secrets: {count: 30}
    pvcs: {count: 1, driver: csi}

# A mount that finds no secret is tried again at about 12 s and 21 s, so the
# first two only need to delay the secrets until a time between those.
variants:
  - {name: healthy, set: {expect: absent}}
  - name: limiter
    set: {cluster.kubeletConfig.kubeAPIQPS: 2, cluster.kubeletConfig.kubeAPIBurst: 4, expect: reproduced}
  - name: api-server
    set:
      # It names no verb: kubelets list secrets up to 1.34, and only watch them from 1.35.
      faults: [{target: api, match: {client: kubelet, resource: secrets}, delay: 17s}]
      expect: reproduced
  - name: driver
    set: {faults: [{target: csi, delay: 20s}], expect: reproduced}
  - name: pull
    set: {faults: [{target: registry, delay: 20s}], expect: reproduced}
  - name: network
    set: {faults: [{target: cni, delay: 20s}], expect: reproduced}

trials: 1
timeout: 2m
symptom: {notReadyAfter: 15s}
