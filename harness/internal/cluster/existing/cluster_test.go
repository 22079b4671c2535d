//go:build cluster

package existing_test

import (
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes"

	"github.com/podstall/podstall/harness"
	"github.com/podstall/podstall/harness/internal/cluster/existing"
	"github.com/podstall/podstall/harness/internal/clustertest"
	"github.com/podstall/podstall/harness/measure"
	"github.com/podstall/podstall/harness/results"
	"github.com/podstall/podstall/internal/quantity"
	"github.com/podstall/podstall/scenarios"
)

func TestOnACluster(t *testing.T) {
	// This also proves that a cluster sees a file in /tmp that a flag names.
	policy := clustertest.FileInTmp(t, string(must(os.ReadFile("testdata/restricted.yaml"))(t)))
	hardened := scenarios.Flags{"admission-control-config-file": policy}
	access := clustertest.Start(t, &scenarios.Scenario{Cluster: scenarios.Cluster{Nodes: 2, APIServerFlags: hardened}}).Access()
	f := fixture{access, must(kubernetes.NewForConfig(access.Config))(t)}
	for name, test := range map[string]func(*testing.T){
		"role":       f.documentedRoleRunsEverything,
		"evidence":   f.evidenceIsOptional,
		"refusals":   f.refusals,
		"fence":      f.podsStayInsideTheFence,
		"image":      f.wrongImageIsFoundBeforeTheRun,
		"slow pull":  f.anUnfinishedPullStopsTheRun,
		"programs":   f.programsStopPromptly,
		"finalizers": f.closeRemovesWhatIsStuck,
		"clean":      f.cleanRemovesOnlyDeadRuns,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t)
		})
	}
}

// run runs a plan, and checks that it was valid and that its namespaces are gone.
func (f fixture) run(t *testing.T, text string, c harness.ClusterOptions) (run *results.Run, told string) {
	t.Helper()
	var heard notes
	asked := 0
	c.Confirm = func(summary string) bool {
		heard.Note(summary)
		asked++
		return true
	}
	run = must(harness.Run(t.Context(), plan(t, text), harness.Options{
		Out: t.TempDir(), Provider: harness.Existing, Parallel: 2, Image: f.Image, Cluster: c, Observer: &heard,
	}))(t)
	if asked != 1 {
		t.Errorf("asked %d times", asked)
	}
	for _, trial := range run.Trials {
		if !trial.Valid || trial.Versions.Kubelet != "1.34.3" {
			t.Errorf("%s ran on kubelet %q: %s", trial.Variant, trial.Versions.Kubelet, trial.InvalidReason)
		}
		for _, pod := range trial.Pods {
			if left := f.present(t, pod.Namespace); len(left) > 0 {
				t.Errorf("%v remains", left)
			}
		}
	}
	return run, heard.text
}

func (f fixture) documentedRoleRunsEverything(t *testing.T) {
	class := &storagev1.StorageClass{ObjectMeta: metav1.ObjectMeta{Name: "disks"}, Provisioner: "kubernetes.io/no-provisioner"}
	must(f.admin.StorageV1().StorageClasses().Create(t.Context(), class, create))(t)
	for _, name := range []string{"disk-1", "disk-2"} {
		must(f.admin.CoreV1().PersistentVolumes().Create(t.Context(), volume(name, class.Name), create))(t)
	}
	run, told := f.run(t, `
batches:
  - {name: web, secrets: {count: 2}, configMaps: {count: 1}, pvcs: {count: 1}, readinessGates: 1}
  - {name: job, kind: Job, churn: {cycles: 1}, secrets: {count: 1, sharing: batch, mount: env}}
  - {name: db, kind: StatefulSet}
operator: {manages: [db], retryDelay: 500ms}
steps:
  - {afterReady: job, do: update-objects, batch: job, of: secrets}
  - {afterReady: job, do: recreate-objects, batch: job, of: secrets}
matrix: {cluster.kubernetes: [1.21.2, 1.22.4]}
variants:
  - {name: first, set: {cluster.nodeSelector: {kubernetes.io/hostname: node-1}}}
  - {name: second, set: {cluster.nodeSelector: {kubernetes.io/hostname: node-2}}}
`, harness.ClusterOptions{
		Kubeconfig: f.user(t, "tester"), StorageClass: class.Name, NodeSelector: map[string]string{corev1.LabelOSStable: "linux"},
	})
	wantText(t, told, "Context ", "3 pods, 3 secrets, 1 ConfigMap, 1 claim", "on 1 node (kubernetes.io/hostname=node-2,kubernetes.io/os=linux)", "storage class disks")
	if len(run.Trials) != 2 || run.Trials[0].Pods[0].Namespace == run.Trials[1].Pods[0].Namespace {
		t.Fatalf("want two trials, each with names of its own; got %+v", run.Trials)
	}
	for i, trial := range run.Trials {
		for _, pod := range trial.Pods {
			if want := fmt.Sprintf("node-%d", i+1); pod.Node != want || pod.Ready == nil {
				t.Errorf("%s should have been ready on %s: %+v", pod.Name, want, pod)
			}
		}
		if text := told + strings.Join(trial.Notes, "\n"); strings.Contains(text, "may not") || strings.Contains(text, "forbidden") {
			t.Errorf("the role lacks something:\n%s", text)
		}
		// The one API server is known to be alone, and no high-water mark can be read.
		watches := must(measure.Of(&trial, quantity.APIWatches))(t)
		memory := must(measure.Of(&trial, quantity.APIServerMemory))(t)
		if !watches[0].Bounded() || memory[0].Bounded() {
			t.Errorf("got watches %v and memory %v", watches, memory)
		}
	}
}

func (f fixture) podsStayInsideTheFence(t *testing.T) {
	run, _ := f.run(t, `
cluster: {nodeSelector: {kubernetes.io/os: linux}}
batches: [{name: web, pods: 3, podTemplate: {spec: {nodeSelector: null}}}]
`, harness.ClusterOptions{Kubeconfig: f.Kubeconfig, NodeSelector: map[string]string{corev1.LabelHostname: "node-2"}})
	for _, pod := range run.Trials[0].Pods {
		if pod.Node != "node-2" {
			t.Errorf("%s ran on %q", pod.Name, pod.Node)
		}
	}
}

func (f fixture) evidenceIsOptional(t *testing.T) {
	kubeconfig := f.user(t, "blind", "events", "leases", "nodes/proxy", "/metrics", "persistentvolumes")
	run, _ := f.run(t, onePod, harness.ClusterOptions{Kubeconfig: kubeconfig, AnyNode: true})
	if pod := run.Trials[0].Pods[0]; pod.Ready == nil {
		t.Errorf("the pod was not timed: %+v", pod)
	}
	wantText(t, strings.Join(run.Notes, "\n"), "you may not get nodes/proxy", "you may not list, watch events")
}

func (f fixture) refusals(t *testing.T) {
	approve := func(o existing.Options, text string) error {
		return must(existing.New(o))(t).Approve(t.Context(), plan(t, text))
	}
	limited := existing.Options{Kubeconfig: f.user(t, "limited", "secrets", "statefulsets"), AnyNode: true}
	existing.WantRefusal(t, approve(limited, "batches: [{name: db, kind: StatefulSet, secrets: {count: 1}}]"),
		"create serviceaccounts", "create secrets", "create statefulsets.apps")
	if checks := existing.Doctor(t.Context(), limited); checks[len(checks)-1].Fix == "" {
		t.Errorf("doctor finds nothing wrong: %+v", checks)
	}

	o := existing.Options{Kubeconfig: f.Kubeconfig, AnyNode: true}
	if checks := existing.Doctor(t.Context(), o); checks[len(checks)-1].Found != "2 nodes can take pods" {
		t.Errorf("doctor says %+v", checks)
	}
	existing.WantRefusal(t, approve(o, onePod), "nobody confirmed", "on 2 nodes (--any-node)")
	o.Confirm = func(string) bool { return false }
	existing.WantRefusal(t, approve(o, onePod), "was not confirmed")
	o.NodeSelector = map[string]string{"pool": "none"}
	existing.WantRefusal(t, approve(o, onePod), "no node matches pool=none")
	o.NodeSelector = map[string]string{corev1.LabelHostname: "node-1"}
	existing.WantRefusal(t, approve(o, onePod+"\ncluster: {nodeSelector: {kubernetes.io/hostname: node-2}}"), "outside --node-selector")
	existing.WantRefusal(t, approve(o, "batches: [{name: web, podTemplate: {spec: {nodeName: node-2}}}]"), "asks for node node-2")

	asRoot := plan(t, "batches: [{name: web, kind: Deployment, podTemplate: {spec: {securityContext: {runAsUser: 0}}}}]")
	_, err := must(existing.New(o))(t).Check(t.Context(), &asRoot.Cases[0].Scenario)
	existing.WantRefusal(t, err, "would not admit the pods of batch web", `violates PodSecurity "restricted`)
}

func (f fixture) anUnfinishedPullStopsTheRun(t *testing.T) {
	p := f.provider(t, existing.Options{Kubeconfig: f.Kubeconfig, Image: "localhost/absent:1"}, os.Getpid())
	p.WaitForPulls(time.Nanosecond)
	_, err := p.Prepare(t.Context(), &plan(t, onePod).Cases[0].Scenario)
	existing.WantRefusal(t, err, "a trial would time the download", "--image")
}

func (f fixture) wrongImageIsFoundBeforeTheRun(t *testing.T) {
	p := f.provider(t, existing.Options{Kubeconfig: f.Kubeconfig, Image: "localhost/absent:1"}, os.Getpid())
	_, err := p.Prepare(t.Context(), &plan(t, onePod).Cases[0].Scenario)
	existing.WantRefusal(t, err, "cannot pull localhost/absent:1", "--image")
	ours := metav1.ListOptions{LabelSelector: "podstall/machine=" + strings.ReplaceAll(t.Name(), "/", ".")}
	if left := must(f.admin.CoreV1().Namespaces().List(t.Context(), ours))(t).Items; len(left) > 0 {
		t.Errorf("%s remains", left[0].Name)
	}
}

func (f fixture) closeRemovesWhatIsStuck(t *testing.T) {
	const ns = "podstall-stuck"
	ctx, core := t.Context(), f.admin.CoreV1()
	var heard notes
	p := f.provider(t, existing.Options{Kubeconfig: f.Kubeconfig, Note: heard.Note}, os.Getpid())
	trialCluster := f.startTrial(t, p, ns)
	p.WaitForKubelets(2 * time.Second)

	held := func(name string) metav1.ObjectMeta {
		return metav1.ObjectMeta{Name: name, Finalizers: []string{"example.com/held"}}
	}
	must(core.Secrets(ns).Create(ctx, &corev1.Secret{ObjectMeta: held("secret")}, create))(t)
	// No kubelet will ever confirm that a pod on the second node has gone.
	for _, node := range []string{"node-1", "vanished"} {
		spec := corev1.PodSpec{NodeName: node, Containers: []corev1.Container{{Name: "main", Image: f.Image}}}
		must(core.Pods(ns).Create(ctx, &corev1.Pod{ObjectMeta: held(node), Spec: spec}, create))(t)
	}
	// The first is named as a provisioner would name it; the second was there before its claim.
	const uid = types.UID("11111111-2222-3333-4444-555555555555")
	policies := map[string]corev1.PersistentVolumeReclaimPolicy{"pvc-" + string(uid): "Delete", "somebody-elses": "Retain"}
	for name := range policies {
		v := volume(name, "retaining")
		v.Spec.ClaimRef = &corev1.ObjectReference{Namespace: ns, Name: "data", UID: uid}
		must(core.PersistentVolumes().Create(ctx, v, create))(t)
	}
	// Labels can be copied, by hand or by a controller.
	f.addNamespace(t, "bystander", trialCluster.Access().Labels)

	check(t, trialCluster.Close(ctx))
	if left := f.present(t, ns, "bystander"); !slices.Equal(left, []string{"bystander"}) {
		t.Errorf("%v remain, want only the bystander", left)
	}
	wantText(t, heard.text, "deleting by force")
	for name, want := range policies {
		if got := must(core.PersistentVolumes().Get(ctx, name, metav1.GetOptions{}))(t).Spec.PersistentVolumeReclaimPolicy; got != want {
			t.Errorf("%s is set to %s, want %s", name, got, want)
		}
	}
}

func (f fixture) cleanRemovesOnlyDeadRuns(t *testing.T) {
	ended := exec.Command("true")
	check(t, ended.Run())
	var heard notes
	o := existing.Options{Kubeconfig: f.user(t, "cleaner"), Note: heard.Note}
	alive, dead, elsewhere := f.provider(t, o, os.Getpid()), f.provider(t, o, ended.Process.Pid), f.provider(t, o, os.Getpid())
	elsewhere.Impersonate("another-machine", ended.Process.Pid)
	f.startTrial(t, alive, "podstall-alive")
	f.startTrial(t, dead, "podstall-dead")
	f.startTrial(t, elsewhere, "podstall-elsewhere")

	// Another test's trial may be terminating just now, and so count as removed too.
	if removed := must(alive.Clean(t.Context()))(t); !slices.Contains(removed, "namespace podstall-dead") {
		t.Errorf("removed %v", removed)
	}
	if left := f.present(t, "podstall-alive", "podstall-dead", "podstall-elsewhere"); !slices.Equal(left, []string{"podstall-alive", "podstall-elsewhere"}) {
		t.Errorf("%v remain", left)
	}
	wantText(t, heard.text, "may still be active", "podstall-elsewhere")
}
