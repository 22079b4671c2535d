---
apiVersion: v1
kind: Namespace
metadata:
  name: podstall
spec: {}
status: {}
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: default
  namespace: podstall
---
apiVersion: v1
kind: PersistentVolume
metadata:
  name: podstall.claim-0-db-0
spec:
  accessModes:
  - ReadWriteOnce
  capacity:
    storage: 1Gi
  claimRef:
    name: claim-0-db-0
    namespace: podstall
  hostPath:
    path: /var/lib/podstall-volumes/podstall.claim-0-db-0
    type: DirectoryOrCreate
status: {}
---
apiVersion: v1
data:
  data: d2ViLTAtc2U=
kind: Secret
metadata:
  name: web-0-secret-0
  namespace: podstall
---
apiVersion: v1
data:
  data: db-share
kind: ConfigMap
metadata:
  name: db-shared-configmap-0
  namespace: podstall
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: claim-0-db-0
  namespace: podstall
spec:
  accessModes:
  - ReadWriteOnce
  resources:
    requests:
      storage: 1Gi
  storageClassName: ""
  volumeName: podstall.claim-0-db-0
status: {}
---
apiVersion: v1
kind: Pod
metadata:
  labels:
    app: web
    podstall/batch: web
    podstall/unit: web-0
  name: web-0
  namespace: podstall
spec:
  automountServiceAccountToken: false
  containers:
  - image: sleeper
    imagePullPolicy: IfNotPresent
    name: sidecar
    resources: {}
  - image: sleeper
    imagePullPolicy: IfNotPresent
    name: main
    resources: {}
    volumeMounts:
    - mountPath: /podstall/secret-0
      name: secret-0
  enableServiceLinks: false
  readinessGates:
  - conditionType: podstall/gate-0
  volumes:
  - name: secret-0
    secret:
      secretName: web-0-secret-0
status: {}
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  labels:
    mysql.oracle.com/cluster: db
    podstall/batch: db
    podstall/unit: db
  name: db
  namespace: podstall
spec:
  podManagementPolicy: Parallel
  replicas: 1
  selector:
    matchLabels:
      mysql.oracle.com/cluster: db
      podstall/batch: db
      podstall/unit: db
  serviceName: db
  template:
    metadata:
      labels:
        mysql.oracle.com/cluster: db
        podstall/batch: db
        podstall/unit: db
    spec:
      automountServiceAccountToken: false
      containers:
      - env:
        - name: CONFIGMAP_0
          valueFrom:
            configMapKeyRef:
              key: data
              name: db-shared-configmap-0
        image: sleeper
        imagePullPolicy: IfNotPresent
        name: main
        resources: {}
        volumeMounts:
        - mountPath: /podstall/claim-0
          name: claim-0
      enableServiceLinks: false
      readinessGates:
      - conditionType: mysql.oracle.com/configured
      - conditionType: mysql.oracle.com/ready
  updateStrategy: {}
  volumeClaimTemplates:
  - metadata:
      name: claim-0
    spec:
      accessModes:
      - ReadWriteOnce
      resources:
        requests:
          storage: 1Gi
      storageClassName: ""
    status: {}
status:
  availableReplicas: 0
  replicas: 0
