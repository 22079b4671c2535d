//go:build cluster

package e2e

import (
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/podstall/podstall/harness/results"
)

// awaitPod returns a pod of the workspace's running trial, and a client of its cluster.
func (w *workspace) awaitPod(p *process, name string) (pod *corev1.Pod, client kubernetes.Interface) {
	w.t.Helper()
	p.await("the launch", func() bool { return strings.Contains(p.stderr.String(), " started") })
	config, err := clientcmd.BuildConfigFromFlags("", filepath.Join(w.scratch, w.clusters()[0], "kubeconfig"))
	check(w.t, err)
	client, err = kubernetes.NewForConfig(config)
	check(w.t, err)
	p.await("pod "+name, func() bool {
		pod, err = client.CoreV1().Pods("podstall").Get(w.t.Context(), name, metav1.GetOptions{})
		return err == nil
	})
	return pod, client
}

// wantReport checks that the output has each text, and none that begins with "!".
func wantReport(p *process, texts ...string) {
	p.t.Helper()
	<-p.ended
	p.t.Logf("exit %d\n%.900s", p.cmd.ProcessState.ExitCode(), &p.stdout)
	// Lines are wrapped, and headlines are in capitals.
	report := strings.ToLower(strings.Join(strings.Fields(p.stdout.String()), " "))
	for _, text := range texts {
		if text, unwanted := strings.CutPrefix(text, "!"); strings.Contains(report, strings.ToLower(text)) == unwanted {
			p.t.Errorf("the report should have %q: %t\n%s%s", text, !unwanted, &p.stdout, &p.stderr)
		}
	}
}

func TestPodsDeletedWithTheirNamespaceCannotTell(t *testing.T) {
	long(t)
	w := newWorkspace(t)
	w.scenario(`
trials: 1
timeout: 90s
batches:
  - name: a
    pods: 2
    podTemplate: {spec: {volumes: [{name: v, secret: {secretName: nope}}], containers: [{name: main, volumeMounts: [{name: v, mountPath: /v}]}]}}
symptom: {notReadyAfter: 60s}
expect: absent
`)
	podstall := w.start("run", "s.yaml", "--out", "out")
	w.awaitPod(podstall, "a-0")
	pod, client := w.awaitPod(podstall, "a-1")
	check(t, client.CoreV1().Namespaces().Delete(t.Context(), pod.Namespace, metav1.DeleteOptions{}))
	wantReport(podstall, "could tell", "!as expected")
	if trial := w.load("out").Trials[0]; podstall.cmd.ProcessState.Success() || trial.Reproduced != nil || trial.Pods[0].Outcome != results.OutcomeDeleted {
		t.Errorf("got %s and the trial %+v; want no verdict on deleted pods", podstall.cmd.ProcessState, trial)
	}
}

func TestAPolicyThatRefusesADeploymentsPodsIsExit2(t *testing.T) {
	long(t)
	w := newWorkspace(t)
	w.write("policy.yaml", `
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {name: no-pods}
spec:
  matchConstraints: {resourceRules: [{apiGroups: [""], apiVersions: [v1], operations: [CREATE], resources: [pods]}]}
  validations: [{expression: "false", message: no pods today}]
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: {name: no-pods}
spec: {policyName: no-pods, validationActions: [Deny]}
`)
	// A policy takes some seconds to come into force. The timeout is never reached.
	w.scenario(`
trials: 1
timeout: 1h
manifests: [policy.yaml]
batches: [{name: web, kind: Deployment, pods: 2, after: 15s}]
symptom: {notReadyAfter: 5s}
`)
	w.run("run", "s.yaml", "--out", "out", "--allow-host-access").wantExit(2).wantStderr("no pods today")
}

func TestACrashIsTheHeadlineThoughTheControlIsWell(t *testing.T) {
	long(t)
	w := newWorkspace(t)
	w.scenario(`
trials: 1
batches: [{name: a}]
matrix: {batches.a.pods: [1, 2]}
steps: [{afterReady: a, at: 10s, do: wait}]
symptom: {notReadyAfter: 5m}
`)
	podstall := w.start("run", "s.yaml", "--out", "out")
	// Whichever variant runs first crashes, and the other is the control.
	cluster := w.awaitProgram(podstall, "sleep")
	check(t, syscall.Kill(members(t, cluster)["kubelet"][0], syscall.SIGABRT))
	wantReport(podstall, "kubelet crashed in 1 of 1 trial: SIGABRT", "runtime.", "!not reproduced")
	if podstall.cmd.ProcessState.Success() {
		t.Error("the run ended in exit 0")
	}
}
