# The public bugs of Kubernetes that podstall knows, in the order of their numbers.
# "1.18-" stands for every release that podstall runs. `with` holds patterns for the
# traits of a scenario, which `podstall hunt --format json` lists. `podstall upgrade` runs
# a bug's scenario only for a workload that has those traits. It gives the trait manyObjects
# to one with 50 secrets and ConfigMaps or more.

- link: https://github.com/kubernetes/kubernetes/issues/73541
  title: Under the Get strategy the kubelet fetches a pull secret as often as a pod lists it
  # No fix is known.
  releases: ["1.18-"]
  scenario: repeated-pull-secret

- link: https://github.com/kubernetes/kubernetes/issues/80647
  title: Fetches of secrets for many namespaces hold up the kubelet's status updates
  # 1.27 raised the default rate limit tenfold.
  releases: ["-1.26"]
  scenario: namespace-per-pod
  with: [manyObjects]

- link: https://github.com/kubernetes/kubernetes/issues/83471
  title: A pod with a small image waits for another pod's large one
  # Pulls are serial by default.
  releases: ["1.18-"]
  scenario: serial-pulls

- link: https://github.com/kubernetes/kubernetes/issues/91073
  title: A reflector that reaches an API server which lags never recovers
  releases: [1.18.0-1.18.5]
  scenario: too-large-resource-version
  with: [cluster.apiServers]

- link: https://github.com/kubernetes/kubernetes/issues/94829
  title: One pod whose status the runtime never gives makes PLEG unhealthy
  # No fix is known.
  releases: ["1.18-"]
  scenario: pleg-hung-status

- link: https://github.com/kubernetes/kubernetes/issues/104579
  title: >-
    Each minute the kubelet stops the LISTs of secrets and ConfigMaps that still wait in its limiter,
    so pods with many of them stall
  releases: [1.21.0-1.21.4, 1.22.0-1.22.1]
  scenario: secret-stall
  with: [manyObjects]

- link: https://github.com/kubernetes/kubernetes/issues/105204
  title: The kubelet reports "not registered" for pods that have just ended, which does no harm
  releases: [1.22.0-1.22.8, 1.23.0-1.23.5]
  scenario: token-not-registered

- link: https://github.com/kubernetes/kubernetes/issues/105536
  title: The folder of a pod with a CSI volume stays if the pod was removed while its node was down
  # Fixed by #116134 in 1.28.0. Repeated on 1.23.6. On 1.25.3 a late driver alone does not trigger it.
  releases: ["-1.27"]
  violates: [cleaned-up/volume-stays, cleaned-up/folder-stays]
  with: [reboot-node, pvcs.driver=csi, "delete-pods|evict-pods"]

- link: https://github.com/kubernetes/kubernetes/issues/105642
  title: Unmounts fail while the mount table keeps changing
  # #109676 is in 1.24.14. That it is the fix is inferred.
  releases: ["-1.24.13"]
  scenario: subpath-churn
  with: [mount=subPath]

- link: https://github.com/kubernetes/kubernetes/issues/110309
  title: Readiness probes stop when a pod is deleted, so it stays Ready
  # Fixed by #110191 and its backports.
  releases: [1.22.0-1.22.10, 1.23.0-1.23.7, 1.24.0-1.24.1]
  # A container that had no probe result yet even turns ready.
  violates: [order-kept/stays-ready-stopping, order-kept/ready-early]
  with: [probe=readiness, "delete-pods|evict-pods"]

- link: https://github.com/kubernetes/kubernetes/issues/112209
  title: At every sync the kubelet reads each of a pod's claims and volumes again, in one loop that new pods wait for
  releases: ["-1.26"]
  scenario: pvc-queue
  with: ["^pvcs$"]

- link: https://github.com/kubernetes/kubernetes/pull/113145
  title: A force-deleted pod keeps running if the runtime fails to stop it once
  # Fixed in 1.27.0. That it came with the pod workers of 1.22 is inferred.
  releases: [1.22-1.26]
  violates: [cleaned-up/container-runs, cleaned-up/sandbox-runs]
  with: [delete-pods.force, fault.runtime.Stop]

- link: https://github.com/kubernetes/kubernetes/issues/113979
  title: A restarted kubelet unmounts the volumes of a deleted pod whose containers still run
  # Repeated on 1.23.6 and 1.25.3, and absent on 1.30.3. No fix is named, so the end is inferred.
  releases: ["-1.26"]
  violates: [volumes-intact/unmounted, volumes-intact/emptied]
  with: [restart-kubelet, "delete-pods|evict-pods"]

- link: https://github.com/kubernetes/kubernetes/issues/115006
  title: A restarted kubelet that cannot read a claim unmounts the volume of a running pod
  # Repeated on 1.25.3 and 1.34.3.
  releases: ["1.18-"]
  violates: [volumes-intact/unmounted]
  with: [restart-kubelet, fault.api.persistentvolume]

- link: https://github.com/kubernetes/kubernetes/issues/115459
  title: A pod that is deleted while it waits for a volume stays until that wait times out
  # Fixed by #117412 in 1.28.0.
  releases: ["-1.27"]
  scenario: delete-while-mounting
  violates: [pod-ends/stays-unstarted, pod-ends/starts-after-deletion, cleaned-up/volume-stays, cleaned-up/folder-stays]
  with: ["^(create|delete)-objects|^fault.(api|csi)", "delete-pods|evict-pods"]

- link: https://github.com/kubernetes/kubernetes/issues/115817
  title: A preStop hook that hangs doubles the grace period
  # Fixed by #115835 in 1.28.0. That it came with the pod workers of 1.22 is inferred.
  releases: [1.22-1.27]
  violates: [pod-ends/grace-exceeded]
  with: [preStop, stopAfter, "delete-pods|evict-pods"]

- link: https://github.com/kubernetes/kubernetes/issues/116481
  title: A terminating pod's volumes are no longer refreshed
  # No fix is known.
  releases: ["1.18-"]
  scenario: frozen-while-terminating

- link: https://github.com/kubernetes/kubernetes/issues/116954
  title: A pod stays Terminating if the kubelet restarts while it unmounts the volumes
  # Repeated on 1.23.6, and absent on 1.29.4. No fix is named, so both ends are inferred.
  releases: [1.22-1.26]
  violates: [pod-ends/stays-mounted, pod-ends/stays-empty]
  with: [restart-kubelet, fault.csi.NodeUn, "delete-pods|evict-pods"]

- link: https://github.com/kubernetes/kubernetes/issues/117972
  title: The kubelet stops watching an idle pull secret, and its next LIST can reach an API server that lags
  releases: ["1.21-"]
  scenario: idle-pull-secret
  with: [cluster.apiServers, pullSecrets]

- link: https://github.com/kubernetes/kubernetes/issues/119733
  title: A Deployment's new pod reads the old value of a recreated immutable ConfigMap
  # No fix is known.
  releases: ["1.19-"]
  scenario: immutable-rollout
  with: [configMaps.immutable]

- link: https://github.com/kubernetes/kubernetes/issues/120126
  title: Under the Cache strategy the kubelet fetches each object again at every sync of its pod, whatever the lifetime
  # #108754 backported the cause to 1.22.
  releases: [1.22.9-1.22, 1.23.6-1.28]
  scenario: cache-ttl-ignored
  with: [ChangeDetectionStrategy=Cache]

- link: https://github.com/kubernetes/kubernetes/issues/121435
  title: A pod that is deleted during a pull stays until the pull ends, and its container then starts
  # Repeated on 1.34.3.
  releases: ["1.18-"]
  violates: [pod-ends/stays-pulling, pod-ends/starts-after-deletion, pod-ends/no-sigterm-pulling]
  with: ["^image$", fault.registry, "delete-pods|evict-pods"]

- link: https://github.com/kubernetes/kubernetes/issues/123968
  title: After the kubelet restarts, it never finishes deleting a pod whose secret or ConfigMap is gone
  # #110670 is in 1.23.15 and 1.24.4. That it is the fix is inferred.
  releases: ["-1.23.14", 1.24.0-1.24.3]
  scenario: deleted-secret-restart
  violates: [pod-ends/no-sigterm, pod-ends/stays-mounted, pod-ends/stays-empty]
  with: [restart-kubelet, "^delete-objects.(secrets|configMaps)", "delete-pods|evict-pods"]

- link: https://github.com/kubernetes/kubernetes/issues/124586
  title: A restarted kubelet rejects a running pod whose node has lost a label
  # No fix is known.
  releases: ["1.18-"]
  violates: [restart-harmless/pod-rejected, restart-harmless/container-stopped, status-true/status-lost, volumes-intact/emptied]
  with: [label-node, pod.nodeSelector, restart-kubelet]

- link: https://github.com/kubernetes/kubernetes/issues/125397
  title: A kubelet's restart turns ready pods with a readiness probe unready
  releases: ["-1.34"]
  scenario: restart-unready
  with: [restart-kubelet, "probe=readiness|readinessProbe"]

- link: https://github.com/kubernetes/kubernetes/issues/125880
  title: A sidecar gets no SIGTERM if its pod is deleted before a later sidecar has started
  # Fixed by #125935 and its backports.
  releases: [1.29.0-1.29.7, 1.30.0-1.30.3]
  violates: [pod-ends/no-sigterm-sidecar]
  with: ["^sidecar$", "delete-pods|evict-pods"]

- link: https://github.com/kubernetes/kubernetes/pull/126543
  title: An init container whose start fails once is never started again
  # Fixed in 1.32.0, with backports.
  releases: [1.29.0-1.29.8, 1.30.0-1.30.4, 1.31.0]
  violates: [pod-starts/stays-created]
  with: ["^(init|sidecar)$", "fault.runtime.StartContainer|reboot-node|restart-"]

- link: https://github.com/kubernetes/kubernetes/issues/126650
  title: After a reboot, a pod stays Running while its init containers run again
  # It came with sidecars in 1.28, and was fixed by #126653 in 1.32.0.
  releases: [1.28-1.31]
  violates: [status-true/running-uninitialized]
  with: ["^init$", reboot-node]

- link: https://github.com/kubernetes/kubernetes/issues/126958
  title: With WatchList on, a secret can miss the kubelet's one-second wait
  # The feature gate came in 1.27. The bug is absent on a 1.32 API server.
  releases: [1.27-1.31]
  scenario: watchlist-bookmark
  with: [WatchListClient]

- link: https://github.com/kubernetes/kubernetes/issues/129645
  title: A new pod reads a secret's old value when the node's watch of it is behind
  # No fix is known.
  releases: ["1.18-"]
  scenario: stale-watch

- link: https://github.com/kubernetes/kubernetes/issues/129907
  title: The API server rejects every status of a pod whose lifecycle hook is a sleep
  releases: [1.32.0-1.32.2]
  scenario: poststart-never-ready
  violates: [status-true/start-not-reported, status-true/not-terminal, pod-ends/stays-empty]
  with: ["lifecycle.(postStart|preStop)"]

- link: https://github.com/kubernetes/kubernetes/issues/130442
  title: A claim that is being deleted stops the refresh of its pod's other volumes
  # Repeated on 1.32.2.
  releases: ["-1.32"]
  scenario: terminating-claim
  with: [delete-objects.pvcs]

- link: https://github.com/kubernetes/kubernetes/issues/131589
  title: A recreated immutable secret keeps its old value on a node while any pod there still uses it
  releases: ["1.19-"]
  scenario: immutable-recreated
  with: [secrets.immutable]

- link: https://github.com/kubernetes/kubernetes/issues/135795
  title: A kubelet's restart marks a container as ready for a moment, though its readiness probe fails
  # No fix is known.
  releases: ["1.18-"]
  violates: [order-kept/ready-early]
  with: [restart-kubelet, "probe=readiness|readinessProbe"]

- link: https://github.com/kubernetes/kubernetes/issues/136591
  title: A pod stays Terminating if its CSI volume could not be mounted again after a reboot
  # Repeated on 1.30.3 and 1.34.3. The first release with it is not known.
  releases: ["1.18-"]
  # After a forced deletion, its folder stays.
  violates: [pod-ends/stays-empty, cleaned-up/folder-stays]
  with: [reboot-node, "=csi", "delete-objects.secrets|fault.csi.NodePublish", "delete-pods|evict-pods"]

- link: https://github.com/kubernetes/kubernetes/issues/142305
  title: A kubelet's restart marks a container as started, and so as ready, though its startup probe has not passed
  # No fix is known.
  releases: ["1.18-"]
  violates: [order-kept/ready-early, order-kept/starts-early, order-kept/probe-ignored]
  with: [restart-kubelet, "probe=startup|startupProbe"]
