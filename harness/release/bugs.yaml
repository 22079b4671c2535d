# The public bugs of Kubernetes that podstall knows, in the order of their numbers.

- link: https://github.com/kubernetes/kubernetes/issues/91073
  title: A reflector that reaches an API server which lags never recovers
  releases: [1.18.0-1.18.5]
  scenario: too-large-resource-version

- link: https://github.com/kubernetes/kubernetes/issues/104579
  title: Each minute the kubelet stops the LISTs of secrets and ConfigMaps that still wait in its limiter, so pods with many of them stall
  releases: [1.21.0-1.21.4, 1.22.0-1.22.1]
  scenario: secret-stall

- link: https://github.com/kubernetes/kubernetes/issues/105204
  title: The kubelet reports "not registered" for pods that have just ended, which does no harm
  releases: [1.22.0-1.22.8, 1.23.0-1.23.5]
  scenario: token-not-registered

- link: https://github.com/kubernetes/kubernetes/issues/105642
  title: Unmounts fail while the mount table keeps changing
  releases: ["-1.24.13"]
  scenario: subpath-churn

- link: https://github.com/kubernetes/kubernetes/issues/112209
  title: At every sync the kubelet reads each of a pod's claims and volumes again, in one loop that new pods wait for
  releases: ["-1.26"]
  scenario: pvc-queue

- link: https://github.com/kubernetes/kubernetes/issues/115459
  title: A pod that is deleted while it waits for a volume stays until that wait times out
  releases: ["-1.27"]
  scenario: delete-while-mounting

- link: https://github.com/kubernetes/kubernetes/issues/117972
  title: The kubelet stops watching an idle pull secret, and its next LIST can reach an API server that lags
  releases: ["1.21-"]
  scenario: idle-pull-secret

- link: https://github.com/kubernetes/kubernetes/issues/120126
  title: Under the Cache strategy the kubelet fetches each object again at every sync of its pod, whatever the lifetime
  releases: [1.22.9-1.22, 1.23.6-1.28]
  scenario: cache-ttl-ignored

- link: https://github.com/kubernetes/kubernetes/issues/123968
  title: After the kubelet restarts, it never finishes deleting a pod whose secret or ConfigMap is gone
  releases: ["-1.23.14", 1.24.0-1.24.3]
  scenario: deleted-secret-restart

- link: https://github.com/kubernetes/kubernetes/issues/125397
  title: A kubelet's restart turns ready pods with a readiness probe unready
  releases: ["-1.34"]
  scenario: restart-unready

- link: https://github.com/kubernetes/kubernetes/issues/129907
  title: The API server rejects every status of a pod whose lifecycle hook is a sleep
  releases: [1.32.0-1.32.2]
  scenario: poststart-never-ready

- link: https://github.com/kubernetes/kubernetes/issues/131589
  title: A recreated immutable secret keeps its old value on a node while any pod there still uses it
  releases: ["1.19-"]
  scenario: immutable-recreated
