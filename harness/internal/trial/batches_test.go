//go:build cluster

package trial

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/e2e-framework/pkg/env"
	"sigs.k8s.io/e2e-framework/pkg/envconf"
	"sigs.k8s.io/e2e-framework/pkg/features"

	"github.com/podstall/podstall/harness/internal/cluster"
	"github.com/podstall/podstall/harness/internal/clustertest"
	"github.com/podstall/podstall/harness/internal/resultstest"
	"github.com/podstall/podstall/harness/results"
)

var batchTests = map[string]func(*testing.T, cluster.Cluster){
	"a container sees its objects":  containerSeesItsObjects,
	"every kind":                    everyKind,
	"churn":                         churnReplacesPods,
	"pace, order and gates":         paceOrderAndGates,
	"pods that cannot start":        stuckPodsAreCounted,
	"pods that are never created":   owedPodsAreCounted,
	"a refused template":            refusedTemplate,
	"manifests and a selector":      manifestsAndSelector,
	"the cluster's own pods":        clustersOwnPodsAreLeftOut,
	"a crash loop is seen":          crashLoopIsSeen,
	"a crash loop is no zero":       crashLoopIsNoZero,
	"a healthy probe":               healthyProbeShowsAbsence,
	"stopping early":                stoppingEarly,
	"a cluster that is not our own": sharedCluster,
}

func TestBatches(t *testing.T) {
	t.Parallel()
	c := clustertest.Start(t, parse(t, "cluster: {nodes: 2}\nbatches: [{name: p}]"))
	tests := maps.Clone(batchTests)
	maps.Copy(tests, stepTests)
	together(t, c, tests)
	together(t, c, faultTests)
	t.Run("a node is removed", func(t *testing.T) { nodeIsRemoved(t, c) })
}

func TestBatchesOnOldReleases(t *testing.T) {
	clustertest.Long(t)
	t.Parallel()
	for _, version := range []string{"1.18.8", "1.21.2"} {
		t.Run(version, func(t *testing.T) {
			t.Parallel()
			c := clustertest.Start(t, parse(t, fmt.Sprintf(
				"cluster: {nodes: 2, kubernetes: %s, kubeletConfig: {kubeAPIQPS: 50, kubeAPIBurst: 100}}\nbatches: [{name: p}]", version)))
			together(t, c, batchTests)
			steps := maps.Clone(stepTests)
			if version == "1.18.8" {
				// Its API server drops the field immutable, which is alpha there.
				delete(steps, "a recreated immutable secret is stale")
			}
			together(t, c, steps)
		})
	}
}

func everyKind(t *testing.T, c cluster.Cluster) {
	result := runOn(t, c, parse(t, `
timeout: 3m
batches:
  - {name: bare, pods: 2, namespaces: 2, secrets: {count: 1, sharing: batch}}
  - {name: job, kind: Job, pods: 2, secrets: {count: 1, sharing: batch}}
  - {name: cron, kind: CronJob, schedule: "@every 2s"}
  - {name: deploy, kind: Deployment, pods: 2, configMaps: {count: 1}}
  - {name: set, kind: StatefulSet, pods: 2, pvcs: {count: 1}}
`))
	wantReady(t, result, 9)
	owners := map[string]string{"bare": "", "job": "Job", "cron": "Job", "deploy": "ReplicaSet", "set": "StatefulSet"}
	nodes := map[string]map[string]bool{}
	for _, p := range result.Pods {
		pod, err := clientOf(t, c).CoreV1().Pods(p.Namespace).Get(t.Context(), p.Name, metav1.GetOptions{})
		if err != nil {
			t.Fatal(err)
		}
		owner := ""
		if ref := metav1.GetControllerOf(pod); ref != nil {
			owner = ref.Kind
		}
		if owner != owners[p.Batch] || string(pod.UID) != p.UID || pod.Spec.NodeName != p.Node {
			t.Errorf("recorded %+v, but the pod has UID %s, node %s and owner %q", p, pod.UID, pod.Spec.NodeName, owner)
		}
		if nodes[p.Batch] == nil {
			nodes[p.Batch] = map[string]bool{}
		}
		nodes[p.Batch][p.Node] = true
	}
	for _, batch := range []string{"job", "deploy", "set"} {
		if len(nodes[batch]) != 2 {
			t.Errorf("batch %s is on %v, want both nodes", batch, nodes[batch])
		}
	}
	if result.Pods[0].Namespace == result.Pods[1].Namespace {
		t.Errorf("both bare pods are in %s", result.Pods[0].Namespace)
	}
	if len(result.Nodes) != 2 || result.Nodes[0].Kubelet == "" || result.Nodes[0].KubeletAge == nil || result.SetupSeconds == nil {
		t.Errorf("nodes %+v, set-up %v", result.Nodes, result.SetupSeconds)
	}
}

func churnReplacesPods(t *testing.T, c cluster.Cluster) {
	result := runOn(t, c, parse(t, `
timeout: 3m
batches:
  - {name: bare, churn: {cycles: 2, lifetime: 1s}}
  - {name: job, kind: Job, churn: &once {cycles: 1, lifetime: 1s}}
  - {name: cron, kind: CronJob, schedule: "@every 2s", churn: *once}
  - {name: deploy, kind: Deployment, churn: *once}
  - {name: set, kind: StatefulSet, churn: *once}
`))
	wantReady(t, result, 11)
	remaining, uids := map[string]int{}, map[string]bool{}
	for _, p := range result.Pods {
		uids[p.UID] = true
		if p.Deleted == nil {
			remaining[p.Batch]++
		} else if *p.Terminating < *p.Ready+1 || *p.Deleted < *p.Terminating {
			t.Errorf("%s: ready %v, terminating %v, deleted %v", p.Name, *p.Ready, *p.Terminating, *p.Deleted)
		}
	}
	if want := (map[string]int{"bare": 1, "job": 1, "cron": 1, "deploy": 1, "set": 1}); !maps.Equal(remaining, want) || len(uids) != 11 {
		t.Errorf("%d distinct pods, of which %v remain; want 11 and %v", len(uids), remaining, want)
	}
}

func paceOrderAndGates(t *testing.T, c cluster.Cluster) {
	result := runOn(t, c, parse(t, `
timeout: 3m
batches:
  - {name: paced, pods: 2, rate: 0.5, after: 1s, readinessGates: 2}
  - {name: later, afterReady: paced, after: 1s}
`))
	wantReady(t, result, 3)
	for _, p := range result.Pods[:2] {
		if due := (map[string]float64{"paced-0": 1, "paced-1": 3})[p.Name]; p.Created < due {
			t.Errorf("%s was created at %v s, before it was due at %v s", p.Name, p.Created, due)
		}
		if later := result.Pods[2].Created; later < p.Created+*p.Ready+1 {
			t.Errorf("the later batch came at %v s, and %s was ready at %v s", later, p.Name, p.Created+*p.Ready)
		}
		if len(p.Gates) != 2 || *p.Gates[1].Opened < *p.Started || *p.Gates[1].Opened > *p.Ready {
			t.Errorf("%s: gates %+v, started %v, ready %v", p.Name, p.Gates, *p.Started, *p.Ready)
		}
	}
}

const missingSecret = `{spec: {volumes: [{name: x, secret: {secretName: absent}}], containers: [{name: main, volumeMounts: [{name: x, mountPath: /x}]}]}}`

func stuckPodsAreCounted(t *testing.T, c cluster.Cluster) {
	result := runOn(t, c, parse(t, `
timeout: 10s
symptom: {notReadyAfter: 10s, pods: 2}
batches:
  - {name: stuck, kind: Deployment, podTemplate: `+missingSecret+`}
  - {name: homeless, podTemplate: {spec: {nodeSelector: {no: where}}}}
  - {name: never, afterReady: stuck}
`))
	if len(result.Pods) != 3 {
		t.Fatalf("got pods %+v, want 3", result.Pods)
	}
	env.New().Test(t, features.New("a pod that cannot start").
		Assess("is kept, as longer than the timeout", func(ctx context.Context, t *testing.T, _ *envconf.Config) context.Context {
			for _, p := range result.Pods[:2] {
				if p.Outcome != results.OutcomeTimeout || p.Started != nil || p.Ready != nil || p.ObservedFor < 10 {
					t.Errorf("got %+v, want a timeout after 10 s", p)
				}
			}
			if p := result.Pods[1]; p.Scheduled != nil || p.Reason != corev1.PodReasonUnschedulable {
				t.Errorf("got %+v, want an unschedulable pod", p)
			}
			return ctx
		}).
		Assess("shows the symptom", func(ctx context.Context, t *testing.T, _ *envconf.Config) context.Context {
			wantReproduced(t, result, true)
			return ctx
		}).
		Assess("does not hide the pods that waited for it", func(ctx context.Context, t *testing.T, _ *envconf.Config) context.Context {
			if p := result.Pods[2]; p.Reason != "NotLaunched" || p.UID != "" || p.ObservedFor != 0 {
				t.Errorf("got %+v, want a pod that was not launched", p)
			}
			return ctx
		}).Feature())
}

func owedPodsAreCounted(t *testing.T, c cluster.Cluster) {
	s := parse(t, "timeout: 15s\nbatches: [{name: owed, kind: StatefulSet, pods: 2, podTemplate: {spec: {priorityClassName: absent}}}]")
	result, err := attempt(t.Context(), t, Spec{Scenario: s, Cluster: c, NoEvidence: true})
	if len(result.Pods) != 2 {
		t.Fatalf("got pods %+v, want 2", result.Pods)
	}
	events, _ := result.Events()
	// On a slow machine the controller may not have tried yet.
	tried := slices.ContainsFunc(events, func(e corev1.Event) bool { return e.Reason == "FailedCreate" })
	if errors.As(err, new(cluster.Refusal)) != tried || result.Valid == tried {
		t.Errorf("got %v, valid %t; want the refusal that a bare pod would get", err, result.Valid)
	}
	for _, p := range result.Pods {
		if p.UID != "" || p.Outcome != results.OutcomeTimeout || p.ObservedFor < 15 || tried != strings.Contains(p.Message, "PriorityClass") {
			t.Errorf("got %+v, want a pod that its controller could not create", p)
		}
	}
}

func refusedTemplate(t *testing.T, c cluster.Cluster) {
	s := parse(t, "batches: [{name: bad, podTemplate: {spec: {restartPolicy: Sometimes}}}]")
	_, err := attempt(t.Context(), t, Spec{Scenario: s, Cluster: c, NoEvidence: true})
	if !errors.As(err, new(cluster.Refusal)) || !strings.Contains(err.Error(), "spec.restartPolicy") {
		t.Errorf("got %v, want a refusal that names the field", err)
	}
}

func manifestsAndSelector(t *testing.T, c cluster.Cluster) {
	s := parse(t, "timeout: 3m\nbatches: [{name: theirs, selector: app=theirs, pods: 2}]")
	s.Manifests = []string{writeTemp(t, `
# The resource comes before its definition, and the Deployment before its namespace.
{apiVersion: example.com/v1, kind: Widget, metadata: {name: one}}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: theirs, namespace: elsewhere}
spec:
  replicas: 2
  selector: {matchLabels: {app: theirs}}
  template:
    metadata: {labels: {app: theirs}}
    spec: {containers: [{name: main, imagePullPolicy: Never, image: "`+c.Access().Image+`"}]}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: widgets.example.com}
spec:
  group: example.com
  scope: Cluster
  names: {plural: widgets, kind: Widget}
  versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object}}}]
---
{apiVersion: v1, kind: Namespace, metadata: {name: elsewhere}}
`)}
	result := runOn(t, c, s)
	wantReady(t, result, 2)
	if result.Pods[0].Namespace != "elsewhere" {
		t.Errorf("got %+v, want a pod of the manifest", result.Pods[0])
	}
	if err := clientOf(t, c).Discovery().RESTClient().Get().AbsPath("/apis/example.com/v1/widgets/one").Do(t.Context()).Error(); err != nil {
		t.Errorf("the custom resource: %v", err)
	}

	s.Manifests = []string{writeTemp(t, "{apiVersion: v1, kind: ConfigMap, metadata: {name: x}, datta: {}}")}
	if _, err := attempt(t.Context(), t, Spec{Scenario: s, Cluster: c, NoEvidence: true}); !errors.As(err, new(cluster.Refusal)) {
		t.Errorf("a misspelt field gave %v, want a refusal", err)
	}
}

// Every cluster has warned of a pod in kube-system on its way up: the local
// provider's probe, which fits no node.
func clustersOwnPodsAreLeftOut(t *testing.T, c cluster.Cluster) {
	s := parse(t, "timeout: 3m\nbatches: [{name: p, pods: 2, namespaces: 2}]")
	s.Manifests = []string{writeTemp(t, `
apiVersion: v1
kind: Pod
metadata: {name: of-a-manifest, namespace: kube-system}
spec: {nodeSelector: {fits: nowhere}, containers: [{name: main, image: "`+c.Access().Image+`"}]}
`)}
	result := runOn(t, c, s)
	wantReady(t, result, 2)
	events, err := result.Events()
	if err != nil {
		t.Fatal(err)
	}
	var about []string
	for _, e := range events {
		if e.Namespace == metav1.NamespaceSystem && e.InvolvedObject.Kind == "Pod" {
			about = append(about, e.InvolvedObject.Name)
		}
	}
	if want := []string{"of-a-manifest"}; !slices.Equal(slices.Compact(about), want) {
		t.Errorf("the trial kept events about %q in kube-system, want %q", about, want)
	}
}

func stoppingEarly(t *testing.T, c cluster.Cluster) {
	var launched atomic.Bool
	result := runValid(t, Spec{Cluster: c, NoEvidence: true, StopEarly: true,
		Progress: func(p Progress) { launched.CompareAndSwap(false, p.Launched && p.Pods == 1 && p.Left > 0) },
		Scenario: parse(t, `
timeout: 5m
symptom: {notReadyAfter: 2s, log: secret "absent" not found}
batches: [{name: stuck, podTemplate: `+missingSecret+`}]
`)})
	wantReproduced(t, result, true)
	if p := result.Pods[0]; p.Outcome != results.OutcomeStopped || p.ObservedFor < 2 || !launched.Load() {
		t.Errorf("got %+v, want a pod that was stopped after 2 s; progress was reported: %t", p, launched.Load())
	}
}

func sharedCluster(t *testing.T, c cluster.Cluster) {
	shared := alter(c)
	shared.access.Shared, shared.access.Labels, shared.broken = true, map[string]string{"owner": "test"}, nil
	s := parse(t, "timeout: 2s\nbatches: [{name: p, pvcs: {count: 1}}]")
	if _, err := attempt(t.Context(), t, Spec{Scenario: s, Cluster: shared, NoEvidence: true}); !errors.As(err, new(cluster.Refusal)) {
		t.Errorf("claims without a storage class gave %v, want a refusal", err)
	}

	client := clientOf(t, c)
	shared.access.StorageClass = "late"
	if _, err := client.StorageV1().StorageClasses().Create(t.Context(), &storagev1.StorageClass{
		ObjectMeta: metav1.ObjectMeta{Name: "late"}, Provisioner: "example.com/none", VolumeBindingMode: new(storagev1.VolumeBindingWaitForFirstConsumer),
	}, metav1.CreateOptions{}); err != nil {
		t.Fatal(err)
	}
	result := runOn(t, shared, s)
	if !strings.Contains(strings.Join(result.Notes, "\n"), "binds on first use") {
		t.Errorf("notes %q do not say that the claims were unbound", result.Notes)
	}
	namespaces, err := client.CoreV1().Namespaces().List(t.Context(), metav1.ListOptions{LabelSelector: "owner=test"})
	if err != nil || len(namespaces.Items) != 2 {
		t.Errorf("got %v, %v; want a labelled namespace for each trial", namespaces, err)
	}
}

func wantReproduced(t *testing.T, result results.Trial, want bool) {
	t.Helper()
	if result.Reproduced == nil || *result.Reproduced != want {
		t.Errorf("reproduced is %s, want %t: %+v", resultstest.Reproduced(result), want, result.Pods)
	}
}
