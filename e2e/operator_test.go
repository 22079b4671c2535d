//go:build cluster

package e2e

import (
	"context"
	"io"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/e2e-framework/pkg/env"
	"sigs.k8s.io/e2e-framework/pkg/envconf"
	"sigs.k8s.io/e2e-framework/pkg/features"

	"github.com/podstall/podstall/harness/results"
	"github.com/podstall/podstall/scenarios"
)

func TestMySQLLockShowsTheReportedState(t *testing.T) {
	t.Parallel()
	w := newWorkspace(t)
	podstall := w.start("run", "mysql-lock", "--out", "out", "--no-evidence",
		"--set", "operator.retryDelay=500ms", "--set", "symptom.notReadyAfter=20s", "--set", "timeout=45s")
	cluster := w.awaitProgram(podstall, "kubelet")
	podstall.wantExit(0)
	w.wantGone(cluster)

	trial := w.load("out").Trials[0]
	if trial.Reproduced == nil || !*trial.Reproduced || trial.Operator.InjectedFault != "hung-holder" {
		t.Fatalf("not reproduced:\n%s", &podstall.stdout)
	}
	var stuck, holders, waiters []string
	for _, pod := range trial.Pods {
		if pod.Ready == nil && pod.Started != nil && pod.Gates[0].Opened != nil && pod.Gates[1].Opened == nil {
			stuck = append(stuck, pod.Name)
		} else if pod.Ready == nil || (pod.Deleted == nil) != strings.HasSuffix(pod.Name, "-2") {
			t.Errorf("%s is neither stuck at 1/2, nor replaced, nor a ready pod 2: %+v", pod.Name, pod)
		}
	}
	for _, hold := range trial.Operator.Holds {
		if hold.To == nil {
			holders = append(holders, hold.Pod)
		}
	}
	for _, wait := range trial.Operator.Waits {
		if wait.To == nil && wait.Handler == "on_pod_create" && wait.Retries > 1 {
			waiters = append(waiters, wait.Pod)
		}
	}
	for want, got := range map[string][]string{
		"ledger-db-0 ledger-db-1 shop-db-0 shop-db-1": stuck, "ledger-db-1 shop-db-1": holders, "ledger-db-0 shop-db-0": waiters,
	} {
		if slices.Sort(got); strings.Join(got, " ") != want {
			t.Errorf("got %v, want %s", got, want)
		}
	}
	if threads := evidenceText(t, trial, results.OperatorThreads); strings.Count(threads, "add_instance") != 2 {
		t.Errorf("want two threads in a call:\n%s", threads)
	}
}

const everyStep = `
batches: [{name: web, kind: Deployment, pods: 2}]
operator:
  command: [sh, -c, 'test -r "$KUBECONFIG" && echo "up in $PODSTALL_NAMESPACES"; sleep 600']
steps:
  - {afterReady: web, at: 1s, do: restart-kubelet}
  - {afterReady: web, do: restart-operator}
  - {afterReady: web, at: 1s, do: touch-pods, batch: web}
  - {afterReady: web, at: 1s, do: delete-pods, batch: web, pods: [0]}
trials: 1
timeout: 3m
`

func TestOperatorsOnOneCluster(t *testing.T) {
	t.Parallel()
	const image = "localhost/podstall/busybox:1"
	w := newWorkspace(t)
	w.scenario(everyStep)
	kept := w.run("run", "s.yaml", "--out", "steps", "--allow-host-access", "--no-evidence", "--keep").wantExit(0)
	kubeconfig := regexp.MustCompile(`--kubeconfig (\S+)`).FindStringSubmatch(kept.stderr.String())[1]
	existing := []string{"run", "s.yaml", "--provider", "existing", "--kubeconfig", kubeconfig, "--image", image, "--any-node", "--yes", "--no-evidence"}

	env.NewWithKubeConfig(kubeconfig).Test(t, features.New("operators").
		Assess("steps run in order, beside the user's own command", step(func(t *testing.T) {
			trial := w.load("steps").Trials[0]
			wantAllReady(t, trial, 3)
			var done []string
			for _, step := range trial.Steps {
				done = append(done, step.Do)
			}
			if want := []string{"restart-operator", "restart-kubelet", "touch-pods", "delete-pods"}; !slices.Equal(done, want) {
				t.Errorf("steps = %v, want %v", done, want)
			}
			if log := evidenceText(t, trial, results.LogName("host", "operator")); strings.Count(log, "up in podstall\n") != 2 {
				t.Errorf("want two starts in the operator's log:\n%s", log)
			}
		})).
		Assess("a command that fails makes the trial invalid", step(func(t *testing.T) {
			w.scenario("batches: [{name: db}]\noperator: {manages: [db], command: [sh, -c, 'exit 3']}\ntrials: 1")
			w.run(append(existing, "--allow-host-access", "--out", "failed")...).wantExit(4)
			if trial := w.load("failed").Trials[0]; trial.Valid || !strings.Contains(trial.InvalidReason, "status 3") {
				t.Errorf("valid %t: %s", trial.Valid, trial.InvalidReason)
			}
		})).
		Assess("finalizers that nobody removes do not outlast the trial", func(ctx context.Context, t *testing.T, config *envconf.Config) context.Context {
			w.scenario("batches: [{name: db}]\noperator: {manages: [db], retryDelay: 200ms}\ntrials: 1\ntimeout: 3m")
			w.run(append(existing, "--out", "finalizers")...).wantExit(0)
			trial := w.load("finalizers").Trials[0]
			wantAllReady(t, trial, 1)
			if err := config.Client().Resources().Get(ctx, trial.Pods[0].Namespace, "", &corev1.Namespace{}); err == nil {
				t.Errorf("namespace %s remains", trial.Pods[0].Namespace)
			}
			return ctx
		}).
		Assess("podstall operator keeps to its namespace", func(ctx context.Context, t *testing.T, config *envconf.Config) context.Context {
			resources := config.Client().Resources()
			inside, outside := gatedPod("default", image), gatedPod("podstall", image)
			check(t, resources.Create(ctx, outside), resources.Create(ctx, inside))
			operator := w.start("operator", "--kubeconfig", kubeconfig, "--namespace", "default", "--retry-delay", "200ms")
			operator.await("the pod is handled", func() bool { return strings.Contains(operator.stdout.String(), "Creation is processed") })
			check(t, operator.cmd.Process.Signal(os.Interrupt))
			operator.wantExit(0)

			for pod, want := range map[*corev1.Pod]bool{inside: true, outside: false} {
				check(t, resources.Get(ctx, pod.Name, pod.Namespace, pod))
				opened := slices.ContainsFunc(pod.Status.Conditions, func(c corev1.PodCondition) bool { return c.Type == scenarios.GateReady })
				if opened != want || (len(pod.Finalizers) > 0) != want {
					t.Errorf("in %s: gate opened %t, finalizers %v", pod.Namespace, opened, pod.Finalizers)
				}
			}
			return ctx
		}).Feature())
}

func gatedPod(namespace, image string) *corev1.Pod {
	return &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: "db-0", Labels: map[string]string{scenarios.LabelDatabase: "db"}},
		Spec: corev1.PodSpec{
			Containers:     []corev1.Container{{Name: "main", Image: image}},
			ReadinessGates: []corev1.PodReadinessGate{{ConditionType: scenarios.GateConfigured}, {ConditionType: scenarios.GateReady}},
		},
	}
}

func evidenceText(t *testing.T, trial results.Trial, name string) string {
	t.Helper()
	r, err := trial.Open(name)
	check(t, err)
	defer r.Close()
	text, err := io.ReadAll(r)
	check(t, err)
	return string(text)
}
