---
# Source: acme/templates/secret.yaml
apiVersion: v1
kind: Secret
metadata: {name: acme-db, namespace: acme-prod}
data: {password: YWNtZS1odW50ZXIy}
---
apiVersion: v1
kind: Secret
metadata: {name: acme-tls}
immutable: true
stringData: {tls.key: acme-private-key}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: acme-settings}
data: {a.conf: "acme: 1", b.conf: "acme: 2"}
---
# Source: acme/templates/empty.yaml
---
apiVersion: v1
kind: Service
metadata: {name: acme-web}
spec: {ports: [{port: 80}]}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: acme-web
  namespace: acme-prod
  labels: {app: acme-web}
spec:
  replicas: 3
  template:
    metadata: {labels: {app: acme-web}}
    spec:
      imagePullSecrets: [{name: acme-registry}]
      readinessGates: [{conditionType: acme.example/registered}]
      containers:
        - name: acme-web
          image: acme.example/web:1
          envFrom: [{secretRef: {name: acme-db}}]
          volumeMounts:
            - {name: tls, mountPath: /acme/tls}
            - {name: settings, mountPath: /acme/a.conf, subPath: a.conf}
            - {name: settings, mountPath: /acme/b.conf, subPath: b.conf}
        - {name: acme-proxy, image: acme.example/proxy:1}
      volumes:
        - {name: tls, secret: {secretName: acme-tls}}
        - {name: settings, configMap: {name: acme-settings}}
        - {name: scratch, emptyDir: {}}
---
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: acme-db}
spec:
  replicas: 2
  template:
    spec:
      imagePullSecrets: [{name: acme-registry}]
      containers: [{name: acme-db, image: acme.example/db:1}]
      volumes:
        - name: all
          projected: {sources: [{secret: {name: acme-db}}, {secret: {name: acme-backup}}]}
  volumeClaimTemplates: [{metadata: {name: acme-data}}]
---
apiVersion: batch/v1beta1
kind: CronJob
metadata: {name: acme-report}
spec:
  schedule: "0 3 * * *"
  jobTemplate: {spec: {template: {spec: {containers: [{name: acme, image: acme.example/report:1}]}}}}
---
apiVersion: sparkoperator.k8s.io/v1beta2
kind: AcmeApplication
metadata: {name: acme-etl}
---
apiVersion: batch/v1
kind: Job
metadata:
  name: acme-announce
  annotations: {helm.sh/hook: post-install}
spec: {template: {spec: {containers: [{name: acme, image: acme.example/announce:1}]}}}
---
apiVersion: batch/v1
kind: Job
metadata:
  name: acme-a-migrate
  annotations: {helm.sh/hook: "pre-install, pre-upgrade", helm.sh/hook-weight: "10"}
spec:
  template:
    spec:
      containers:
        - name: acme
          image: acme.example/migrate:1
          env: [{name: ACME_PASSWORD, valueFrom: {secretKeyRef: {name: acme-db, key: password}}}]
---
apiVersion: batch/v1
kind: Job
metadata:
  name: acme-b-check
  annotations: {helm.sh/hook: pre-install, helm.sh/hook-weight: "-5"}
spec:
  parallelism: 4
  completions: 2
  template: {spec: {containers: [{name: acme, image: acme.example/check:1}]}}
---
apiVersion: v1
kind: Pod
metadata:
  name: acme-test
  annotations: {helm.sh/hook: test}
spec: {containers: [{name: acme, image: acme.example/test:1}]}
