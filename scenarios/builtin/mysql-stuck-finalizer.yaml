apiVersion: podstall/v1
name: mysql-stuck-finalizer
description: The delete handler raises an exception (injected) before it removes its finalizer, and the pod stays Terminating.
# MySQL bug 34860802 is known only from its fix, in operator 8.0.32-2.0.8.
source: https://github.com/mysql/mysql-operator/commit/72d49a9fa5cb05727bfe0ed91dbd2d2be629ac89

batches:
  - {name: shop-db, pods: 2}

operator:
  manages: [shop-db]
  fault: {kind: failing-delete, pod: 1}

steps:
  - {afterReady: shop-db, at: 2s, do: delete-pods, batch: shop-db, pods: [1]}

variants:
  - name: reported
  - name: no-fault
    set: {operator.fault.kind: none}

trials: 1
timeout: 100s

# Long enough for the handler's second try, a minute after the first.
symptom: {notDeletedAfter: 90s, log: Handler 'on_pod_delete' failed with an exception}
