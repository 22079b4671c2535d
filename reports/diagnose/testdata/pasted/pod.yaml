apiVersion: v1
kind: Pod
metadata:
  annotations:
    kopf.zalando.org/on_pod_create: '{"started":"2025-03-11T14:20:00.000000","delayed":"2025-03-11T14:30:18.000000","purpose":"create","retries":60,"success":false,"failure":false,"message":"orders
      busy. lock_owner=orders-1 owner_context=n/a lock_created_at=2025-03-11T13:58:01.204511"}'
  creationTimestamp: "2025-03-11T13:56:40Z"
  finalizers:
  - kopf.zalando.org/KopfFinalizerMarker
  name: orders-0
  namespace: acme
  ownerReferences:
  - apiVersion: apps/v1
    kind: Stateful
