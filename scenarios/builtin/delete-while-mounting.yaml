apiVersion: podstall/v1
name: delete-while-mounting
description: A pod that waits for a missing ConfigMap cannot be deleted until its mount times out.
source: https://github.com/kubernetes/kubernetes/issues/115459

batches:
  - name: web
    after: 3s
    configMaps: {count: 1}

steps:
  - {do: delete-objects, batch: web, of: configMaps}
  - {at: 10s, do: delete-pods, batch: web}

matrix:
  cluster.kubernetes: [1.25.3, 1.29.4]

trials: 2
timeout: 40s
symptom: {notDeletedAfter: 25s}
