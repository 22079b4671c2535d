//go:build cluster

package e2e

import (
	"testing"

	"github.com/podstall/podstall/harness/results"
)

// shop has the postStart sleep of kubernetes#129907, among much else that a capture keeps.
const shop = `
kind: Deployment
metadata: {name: shop}
spec:
  template:
    spec:
      terminationGracePeriodSeconds: 5
      securityContext: {runAsNonRoot: true, fsGroup: 2000}
      initContainers:
        - {name: setup, volumeMounts: [{name: tmp, mountPath: /tmp, subPath: a}]}
        - {name: proxy, restartPolicy: Always, startupProbe: {grpc: {port: 1}, periodSeconds: 1}}
      containers:
        - name: shop
          resources: {limits: {cpu: "4", memory: 8Gi}}
          securityContext: {readOnlyRootFilesystem: true, capabilities: {drop: [ALL]}}
          env: [{name: IP, valueFrom: {fieldRef: {fieldPath: status.podIP}}}]
          lifecycle: {postStart: {sleep: {seconds: 3}}, preStop: {exec: {command: [drain]}}}
          readinessProbe: {httpGet: {port: 1}, periodSeconds: 2}
          volumeMounts: [{name: info, mountPath: /info}, {name: vault, mountPath: /vault}]
      volumes:
        - {name: tmp, emptyDir: {medium: Memory, sizeLimit: 5Mi}}
        - {name: info, downwardAPI: {items: [{path: labels, fieldRef: {fieldPath: metadata.labels}}]}}
        - {name: vault, csi: {driver: vault.example}}
---
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingWebhookConfiguration
webhooks: [{name: mesh, rules: [{apiGroups: [""], operations: [CREATE], resources: [pods]}]}]
`

func TestACaptureIsAGate(t *testing.T) {
	long(t)
	w := newWorkspace(t)
	w.write("shop.yaml", shop)
	w.write("s.yaml", w.run("capture", "shop.yaml").wantExit(0).stdout.String())
	// Each trial with the bug lasts until its timeout, so one has to do.
	w.run("run", "s.yaml", "--kubernetes", "1.32.2", "--set", "trials=1", "--set", "maxTrials=1", "--out", "bug")
	if trial := w.load("bug").Trials[0]; !trial.Valid || trial.Pods[0].Outcome != results.OutcomeTimeout {
		t.Errorf("the pod was not stuck on 1.32.2: %+v", trial)
	}
	t.Log(&w.run("run", "s.yaml", "--kubernetes", "1.32.3", "--parallel", "1", "--out", "fixed").wantExit(0).stdout)
}
