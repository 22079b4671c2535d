//go:build cluster

package e2e

import (
	"encoding/json"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/podstall/podstall/reports/diagnose/finding"

	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/podstall/podstall/harness/results"
	"github.com/podstall/podstall/reports/diagnose"
)

// At two requests a second, the slow pod's secrets outlast the whole test.
const troubled = `
cluster:
  kubernetes: 1.34.3
  kubeletConfig: {kubeAPIQPS: 2, kubeAPIBurst: 30}
batches:
  - name: fine
  - name: huge
    podTemplate: {spec: {containers: [{name: main, resources: {requests: {cpu: "10000"}}}]}}
  - name: slow
    afterReady: fine
    secrets: {count: 600, size: 16}
trials: 1
timeout: 25s
`

func TestDiagnoseARunAndThenItsLiveNamespace(t *testing.T) {
	t.Parallel()
	w := newWorkspace(t)
	w.scenario(troubled)
	kept := w.run("run", "s.yaml", "--out", "run", "--keep", "--allow-host-access").wantExit(0)
	kubeconfig := regexp.MustCompile(`--kubeconfig (\S+)`).FindStringSubmatch(kept.stderr.String())[1]
	trial := w.load("run").Trials[0]

	t.Run("the trial holds every kind of evidence", func(t *testing.T) {
		e, err := trial.Evidence()
		check(t, err)
		k := e.Kubelets[0]
		if len(k.Samples) < 3 || len(e.APIServer) < 2 || len(k.Mounts) < 2 || len(e.Processes) < 5 || k.Config.QPS != 2 || k.Demand.Objects < 600 {
			t.Errorf("kubelet %+v\n%d API server samples, %d processes, notes %q", k, len(e.APIServer), len(e.Processes), trial.Notes)
		}
		if last := k.Samples[len(k.Samples)-1]; last.Limiter == nil || last.Limiter.Seconds < 10 {
			t.Errorf("the last sample shows no wait in the limiter: %+v", last)
		}
		files, err := trial.Files()
		check(t, err)
		if !slices.Contains(files, results.ProfileName("node-1", "goroutines.txt")) || k.Queued[0].Value < 10 {
			t.Errorf("no goroutines were caught in the limiter: %v, %v", files, k.Queued)
		}
	})
	t.Run("from the run", func(t *testing.T) {
		wantCauses(t, w.diagnose(t, "run"), "unschedulable", "kubelet-api-throttling")
	})
	t.Run("live", func(t *testing.T) {
		d := w.diagnose(t, "--namespace", "podstall", "--kubeconfig", kubeconfig)
		if f := wantCauses(t, d, "unschedulable", "kubelet-api-throttling")["kubelet-api-throttling"]; f.Estimate || f.Node != "node-1" {
			t.Errorf("want a measurement of node-1, got %+v", f)
		}
	})
	t.Run("live, in all namespaces", func(t *testing.T) {
		wantCauses(t, w.diagnose(t, "-A", "--kubeconfig", kubeconfig), "unschedulable", "kubelet-api-throttling")
	})
	t.Run("live, without the node proxy", func(t *testing.T) {
		d := w.diagnose(t, "--namespace", "podstall", "--kubeconfig", viewer(t, w, kubeconfig), "--redact")
		// The estimate assumes the default limit, by which the pod should have started.
		all, err := json.Marshal(d)
		check(t, err)
		for _, want := range []string{"could not read kubelet metrics", "stimate", "(600 - 100) / 50 = 10 s"} {
			if !strings.Contains(string(all), want) {
				t.Errorf("want %q in %s", want, all)
			}
		}
		if strings.Contains(string(all), "slow-0") || strings.Contains(string(all), "huge") {
			t.Errorf("names are left in %s", all)
		}
	})
	t.Run("a namespace that is not there", func(*testing.T) {
		w.run("diagnose", "--namespace", "nowhere", "--kubeconfig", kubeconfig).wantExit(2).wantStderr("has no pods")
	})
}

// viewer returns a kubeconfig that may read pods, events and nodes, and no more.
func viewer(t *testing.T, w *workspace, admin string) string {
	config, err := clientcmd.BuildConfigFromFlags("", admin)
	check(t, err)
	rbac, name := kubernetes.NewForConfigOrDie(config).RbacV1(), metav1.ObjectMeta{Name: "viewer"}
	_, err = rbac.ClusterRoles().Create(t.Context(), &rbacv1.ClusterRole{ObjectMeta: name, Rules: []rbacv1.PolicyRule{
		{Verbs: []string{"get", "list"}, APIGroups: []string{corev1.GroupName}, Resources: []string{"pods", "events", "nodes"}},
	}}, metav1.CreateOptions{})
	check(t, err)
	_, err = rbac.ClusterRoleBindings().Create(t.Context(), &rbacv1.ClusterRoleBinding{
		ObjectMeta: name,
		RoleRef:    rbacv1.RoleRef{Kind: "ClusterRole", Name: name.Name},
		Subjects:   []rbacv1.Subject{{Kind: rbacv1.UserKind, Name: name.Name}},
	}, metav1.CreateOptions{})
	check(t, err)

	config.Impersonate.UserName = name.Name
	for client, tries := kubernetes.NewForConfigOrDie(config), 0; tries < 100; tries++ {
		if _, err = client.CoreV1().Nodes().List(t.Context(), metav1.ListOptions{}); err == nil {
			break
		}
		time.Sleep(200 * time.Millisecond)
	}
	check(t, err)

	file, err := clientcmd.LoadFromFile(admin)
	check(t, err)
	for _, user := range file.AuthInfos {
		user.Impersonate = name.Name
	}
	check(t, clientcmd.WriteToFile(*file, w.path("viewer")), os.Chmod(w.path("viewer"), 0o600))
	return w.path("viewer")
}

func (w *workspace) diagnose(t *testing.T, args ...string) (d diagnose.Diagnosis) {
	t.Helper()
	p := w.run(append([]string{"diagnose", "--format", "json"}, args...)...)
	if err := json.Unmarshal([]byte(p.stdout.String()), &d); err != nil {
		t.Fatalf("%v: %s", err, &p.stderr)
	}
	return d
}

// wantCauses asks for each of some causes and no other, in any order.
func wantCauses(t *testing.T, d diagnose.Diagnosis, want ...finding.Cause) map[finding.Cause]finding.Finding {
	t.Helper()
	found := map[finding.Cause]finding.Finding{}
	for _, f := range d.Findings {
		// A starved machine does make an API server slow.
		if f.Cause != "apiserver-slow" {
			found[f.Cause] = f
		}
	}
	if len(found) != len(want) || slices.ContainsFunc(want, func(c finding.Cause) bool { return found[c].Cause == "" }) {
		t.Errorf("want %v, got:\n%s", want, shown(d))
	}
	return found
}

func shown(d diagnose.Diagnosis) string {
	var text strings.Builder
	_ = d.WriteText(&text) // A Builder cannot fail.
	return text.String()
}
