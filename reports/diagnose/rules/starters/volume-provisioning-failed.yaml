apiVersion: podstall/v1
name: volume-provisioning-failed
description: A pod's claim names a StorageClass that does not exist.

# No fault is injected. The claim comes from an ephemeral volume, which needs --allow-host-access.
cluster:
  kubernetes: 1.34.3
batches:
  - name: web
    pods: 1 # The input's pods, from 1 to 5.
    podTemplate:
      spec:
        volumes:
          - name: data
            ephemeral:
              volumeClaimTemplate:
                spec: {storageClassName: absent, accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Mi}}}

variants:
  - {name: faulty, set: {expect: reproduced}}
  - {name: control, set: {expect: absent, batches.web.podTemplate: null}}

trials: 1
timeout: 22s
symptom: {notReadyAfter: 20s}
