apiVersion: podstall/v1
name: captured
description: A captured workload of 10 pods, 4 secrets, 1 ConfigMap, 2 claims, 1 namespace.
batches:
  - {name: job1, kind: Job, pods: 2, serviceAccountToken: true}
  - name: job2
    kind: Job
    pods: 1
    afterReady: job1
    secrets: {count: 1, sharing: batch, pool: pool-2, mount: env, size: 12}
    serviceAccountToken: true
  - name: deployment1
    kind: Deployment
    pods: 3
    afterReady: job2
    secrets:
      count: 1
      sharing: batch
      size: 16
      immutable: true
      also:
        - {count: 1, sharing: batch, pool: pool-2, mount: env, size: 12}
    configMaps:
      count: 1
      sharing: batch
      mount: subPath
      subPaths: 2
      size: 14
      keys: 2
    pullSecrets: {count: 1, sharing: batch, pool: pool-1}
    readinessGates: 1
    serviceAccountToken: true
    podTemplate:
      spec:
        volumes:
          - name: volume-1
            emptyDir: {}
        containers:
          - {name: main}
          - {name: sidecar-1}
  - name: statefulset1
    kind: StatefulSet
    pods: 2
    afterReady: job2
    secrets:
      count: 1
      sharing: batch
      pool: pool-2
      mount: projected
      size: 12
      also:
        - {count: 1, sharing: batch, mount: projected}
    pullSecrets: {count: 1, sharing: batch, pool: pool-1}
    pvcs: {count: 1}
    serviceAccountToken: true
  - name: cronjob1
    kind: CronJob
    pods: 1
    afterReady: job2
    serviceAccountToken: true
  - name: job3
    kind: Job
    pods: 1
    afterReady: statefulset1
    serviceAccountToken: true
trials: 8
maxTrials: 16
timeout: 1m20s
gates:
  - {metric: ready, maxRatio: none, max: 1m10s}
  - {metric: started, maxRatio: 1.2, minDelta: 2s, max: 1m10s}

# No pod was seen stuck, so this scenario has gates and no symptom.
#   podstall run FILE               passes if the pods get ready within the gates' max
#   podstall upgrade OLD NEW FILE   also fails if they start more slowly on NEW

# Not carried over:
# - your programs: containers sleep, init containers end at once, and probes are exec probes that pass
# - which container uses which secret, ConfigMap or claim: the first container uses all
# - whatever opens the readiness gates: podstall opens them at once, unless you add an `operator`
# - the order of a StatefulSet's pods: here a pod does not wait for the one before
# - a CronJob's schedule: it runs every minute here
# - Helm hooks that do not run on install or upgrade (1)
# - custom resources, and any pods that their operator will create; capture the live namespace once those exist (1)
# - objects of other kinds, such as Services and roles (1)
# - size, immutability and existence of secrets that were not read (1)
# - versions, which the input does not give: choose them with --kubernetes
