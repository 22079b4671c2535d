//go:build cluster

package trial

import (
	"fmt"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/podstall/podstall/harness/internal/cluster"
	"github.com/podstall/podstall/harness/internal/clustertest"
	"github.com/podstall/podstall/harness/internal/resultstest"
	"github.com/podstall/podstall/harness/measure"
	"github.com/podstall/podstall/harness/results"
	"github.com/podstall/podstall/internal/quantity"
)

// These steps leave the cluster alone, so their trials can share one.
var stepTests = map[string]func(*testing.T, cluster.Cluster){
	"pods deleted before the symptom's limit": deletedEarly,
	"a controller is deleted":                 controllerIsDeleted,
	"a late change ends a search's trial":     lateChangeStopsEarly,
	"a Job's pod is deleted":                  jobPodIsDeleted,
	"an update reaches a touched pod":         updateReachesTouchedPod,
	"an object comes late":                    objectComesLate,
	"a recreated immutable secret is stale":   func(t *testing.T, c cluster.Cluster) { wantStaleReads(t, c, 1) },
}

func valuesOf(t *testing.T, result *results.Trial, name quantity.Name) []measure.Value {
	t.Helper()
	values, err := measure.Of(result, name)
	if err != nil || values == nil || slices.ContainsFunc(values, func(v measure.Value) bool { return !v.Bounded() }) {
		t.Fatalf("%s: got %+v, %v; notes %q", name, values, err, result.Notes)
	}
	return values
}

func deletedEarly(t *testing.T, c cluster.Cluster) {
	result := runOn(t, c, parse(t, `
timeout: 3m
symptom: {notReadyAfter: 2m}
batches: [{name: a, podTemplate: {spec: {nodeSelector: {fits: nowhere}}}}]
steps: [{at: 1s, do: delete-pods, batch: a}]
`))
	if result.Reproduced != nil || result.Pods[0].Outcome != results.OutcomeDeleted {
		t.Errorf("reproduced is %s, with pods %+v; want that the trial cannot tell", resultstest.Reproduced(result), result.Pods)
	}
}

func controllerIsDeleted(t *testing.T, c cluster.Cluster) {
	client := clientOf(t, c)
	// It is called each second, so what fails is tried again.
	wantInvalid(t, Spec{Cluster: c, Progress: func(Progress) {
		pods, _ := client.CoreV1().Pods("").List(t.Context(), metav1.ListOptions{FieldSelector: "metadata.name=doomed-0"})
		for _, pod := range pods.Items {
			_ = client.AppsV1().StatefulSets(pod.Namespace).Delete(t.Context(), "doomed", metav1.DeleteOptions{})
			_ = client.CoreV1().Pods(pod.Namespace).Delete(t.Context(), pod.Name, metav1.DeleteOptions{})
		}
	}, Scenario: parse(t, `
timeout: 20s
symptom: {notReadyAfter: 5s}
batches: [{name: doomed, kind: StatefulSet, podTemplate: {spec: {nodeSelector: {fits: nowhere}}}}]
`)}, "was deleted by something outside the scenario")
}

func lateChangeStopsEarly(t *testing.T, c cluster.Cluster) {
	result := runValid(t, Spec{Cluster: c, NoEvidence: true, StopEarly: true, Scenario: parse(t, `
timeout: 3m
symptom: {metric: propagation, above: 2s}
batches: [{name: web, secrets: {count: 1}}]
steps: [{afterReady: web, at: 5s, do: update-objects, batch: web, of: secrets}]
`)})
	// On a slow machine, one of the syncs that follow a start may still deliver it.
	d := result.Changes[0].Deliveries[0]
	if wantReproduced(t, result, d.ObservedFor > 2); d.ObservedFor > 30 {
		t.Errorf("got %+v, want a trial that did not wait for the periodic sync", d)
	}
}

func jobPodIsDeleted(t *testing.T, c cluster.Cluster) {
	result := runOn(t, c, parse(t, `
timeout: 2m
batches: [{name: jobs, kind: Job, pods: 2}]
steps: [{afterReady: jobs, at: 1s, do: delete-pods, batch: jobs, pods: [0]}]
`))
	// The Job makes a third pod only if it saw the first one go before it had exited.
	wantReady(t, result, min(max(len(result.Pods), 2), 3))
}

func updateReachesTouchedPod(t *testing.T, c cluster.Cluster) {
	result := runOn(t, c, parse(t, `
timeout: 3m
batches:
  - name: web
    secrets: {count: 1, also: [{count: 1, mount: projected}, {count: 1, mount: env}, {count: 1, mount: subPath}]}
    configMaps: {count: 1, also: [{count: 1, immutable: true}]}
steps:
  - {afterReady: web, at: 1s, do: update-objects, batch: web, of: secrets, times: 2, every: 1s}
  - {afterReady: web, at: 1s, do: recreate-objects, batch: web, of: configMaps}
  - {afterReady: web, at: 5s, do: touch-pods, batch: web}
`))
	touched := result.Steps[len(result.Steps)-1].At
	got := map[string]int{}
	for _, change := range result.Changes {
		for _, d := range change.Deliveries {
			got[string(d.Never)]++
			// A periodic sync would take a minute.
			if d.Never == "" && (d.After == nil || *d.After < 0 || change.At+*d.After > touched+30) {
				t.Errorf("%+v reached the pod as %+v; it was touched at %v", change, d, touched)
			}
		}
	}
	if diff := cmp.Diff(map[string]int{"": 5, "env": 2, "subPath": 2, "immutable": 1}, got); diff != "" || len(result.Steps) != 4 {
		t.Errorf("steps %+v; deliveries (-want +got):\n%s", result.Steps, diff)
	}
}

func objectComesLate(t *testing.T, c cluster.Cluster) {
	result := runOn(t, c, parse(t, `
timeout: 3m
batches: [{name: a, configMaps: {count: 2}}]
steps: [{at: 6s, do: create-objects, batch: a, of: configMaps, objects: [1]}]
`))
	wantReady(t, result, 1)
	if p := result.Pods[0]; p.Created+*p.Started < 6 || len(result.Changes) != 1 {
		t.Errorf("the pod started at %v s, with changes %+v", p.Created+*p.Started, result.Changes)
	}
}

func wantStaleReads(t *testing.T, c cluster.Cluster, want int) {
	result := runOn(t, c, parse(t, `
timeout: 3m
symptom: {metric: staleReads, above: 0, batch: second}
batches:
  - {name: first, secrets: &secret {count: 1, sharing: batch, pool: p, immutable: true}, podTemplate: &here {spec: {nodeName: node-1}}}
  - {name: second, afterReady: first, after: 5s, secrets: *secret, podTemplate: *here}
steps: [{afterReady: first, do: recreate-objects, batch: first, of: secrets}]
`))
	reads := result.Pods[1].Reads
	if reads == nil || reads.Checked != 1 || len(reads.Stale) != want {
		t.Fatalf("the second pod read %+v, want %d stale of 1", reads, want)
	}
	if want > 0 && (reads.Stale[0].Read != 0 || reads.Stale[0].Held != 1 || !reads.Stale[0].Immutable) {
		t.Errorf("got %+v, want revision 0 read and 1 held", reads.Stale[0])
	}
	wantReproduced(t, result, want > 0)
}

// cacheCosts runs two pods with 40 secrets each, and then the steps.
func cacheCosts(t *testing.T, c cluster.Cluster, steps string) (result results.Trial, watches, requests float64) {
	result = runValid(t, Spec{Cluster: c, Scenario: parse(t, "timeout: 3m\nbatches: [{name: p, pods: 2, secrets: {count: 40}}]\n"+steps)})
	for _, name := range []quantity.Name{quantity.KubeletCPU, quantity.KubeletMemory, quantity.APIServerMemory} {
		if values := valuesOf(t, &result, name); len(values) != 1 || values[0].Low <= 0 {
			t.Errorf("%s: got %+v", name, values)
		}
	}
	return result, valuesOf(t, &result, quantity.APIWatches)[0].High, valuesOf(t, &result, quantity.APIRequests)[0].High
}

func TestWhatTheCacheCosts(t *testing.T) {
	t.Parallel()
	start := func(strategy string) cluster.Cluster {
		return clustertest.Start(t, parse(t, fmt.Sprintf("cluster: {kubeletConfig: {configMapAndSecretChangeDetectionStrategy: %s}}\nbatches: [{name: p}]", strategy)))
	}
	get := start("Get")
	_, getWatches, getRequests := cacheCosts(t, get, "")
	wantStaleReads(t, get, 0)
	// The pods are gone by the end, and their watches with them.
	watch := start("Watch")
	_, watches, requests := cacheCosts(t, watch, "steps: [{afterReady: p, at: 3s, do: delete-pods, batch: p}]")
	t.Logf("Watch: %v watches, %v requests; Get: %v and %v", watches, requests, getWatches, getRequests)
	if more := watches - getWatches; more < 78 || more > 84 || requests < 80 || requests > 90 || getRequests < 80 {
		t.Error("want 80 more watches under Watch, and a request for each secret")
	}
	jobWatchesAreSeen(t, watch)
}

// The Job's watches open and close long before the trial ends.
func jobWatchesAreSeen(t *testing.T, c cluster.Cluster) {
	result := runValid(t, Spec{Cluster: c, Scenario: parse(t, `
timeout: 3m
symptom: {metric: apiWatches, above: 40}
batches:
  - {name: migrate, kind: Job, secrets: {count: 50, mount: projected}, programs: {main: {exitAfter: 2s}}}
  - {name: web, afterReady: migrate, after: 6s}
`)})
	t.Logf("a Job's watches: %+v", valuesOf(t, &result, quantity.APIWatches))
	wantReproduced(t, result, true)
}

func TestRestarts(t *testing.T) {
	t.Parallel()
	result := runValid(t, Spec{Cluster: clustertest.Start(t, nil), Scenario: parse(t, `
timeout: 3m
batches:
  - {name: before, secrets: {count: 10}}
  - {name: during, afterReady: before, after: 4s}
steps:
  - {afterReady: before, do: restart-containerd}
  - {afterReady: before, do: restart-apiserver, down: 5s, kill: true}
  - {afterReady: during, do: restart-kubelet, down: 1s}
`)})
	wantReady(t, result, 2)
	if recovery := valuesOf(t, &result, quantity.Recovery); len(recovery) != 3 || recovery[1].Low < 5 || recovery[2].Low < 1 {
		t.Fatalf("got recoveries %+v, want three that include the time down", recovery)
	}
	back := *result.Outages[2].To
	e, err := result.Evidence()
	if err != nil {
		t.Fatal(err)
	}
	if samples := e.Kubelets[0].Samples; result.Seconds < back || samples[len(samples)-1].At < back {
		t.Errorf("the kubelet was back at %v s; the trial ended at %v s, with samples %+v", back, result.Seconds, samples)
	}
	// Each secret is fetched by both kubelets, from another server process each.
	if requests := valuesOf(t, &result, quantity.APIRequests)[0]; requests.High < 20 {
		t.Errorf("got %+v requests, want 20 or more", requests)
	}
	for _, name := range []quantity.Name{
		quantity.KubeletCPU, quantity.KubeletMemory, quantity.APIServerMemory, quantity.APIWatches,
	} {
		t.Logf("%s: %+v", name, valuesOf(t, &result, name))
	}
	if restarts := valuesOf(t, &result, quantity.Restarts); restarts[0].High != 0 {
		t.Errorf("got %+v, want containers that kept running", restarts)
	}
}

func TestOutagesMayOverlap(t *testing.T) {
	t.Parallel()
	// The kubelet's watches keep the API server from ending for its whole grace period.
	result := runValid(t, Spec{Cluster: clustertest.Start(t, nil), Scenario: parse(t, `
timeout: 1m
batches: [{name: web, secrets: {count: 1}}]
steps:
  - {afterReady: web, do: restart-apiserver}
  - {afterReady: web, at: 1s, do: restart-containerd, down: 5s}
  - {afterReady: web, at: 2s, do: restart-kubelet, kill: true}
`)})
	if len(result.Steps) != 3 || len(result.Outages) != 3 {
		t.Fatalf("got the steps %+v and the outages %+v, want three of each", result.Steps, result.Outages)
	}
	server, containerd, kubelet := result.Outages[0], result.Outages[1], result.Outages[2]
	if kubelet.From > min(*server.To, *containerd.To) || *kubelet.To < *containerd.To {
		t.Errorf("the kubelet was away from %.1f s to %.1f s; the server was back at %.1f s and containerd at %.1f s",
			kubelet.From, *kubelet.To, *server.To, *containerd.To)
	}
	for _, step := range result.Steps {
		// This is more than the tolerance, for a busy machine, and less than the grace period.
		if step.At-*step.Due > 5 {
			t.Errorf("%s was due at %.1f s and ran at %.1f s", step.Do, *step.Due, step.At)
		}
	}
}

func TestASlowWebhookShowsInAdmitted(t *testing.T) {
	clustertest.Long(t)
	t.Parallel()
	s := parse(t, `
timeout: 3m
faults: [{target: webhook, delay: 8s}]
batches: [{name: bare, pods: 2}, {name: set, kind: Deployment}]
`)
	result := runOn(t, clustertest.Start(t, s), s)
	wantReady(t, result, 3)
	for _, v := range valuesOf(t, &result, quantity.Admitted) {
		if t.Logf("%s: %.2f s", v.Of, v.Low); v.Low < 8 || v.High > 15 {
			t.Error("want the webhook's 8 s")
		}
	}
}

func TestALongOutageOfTheAPIServer(t *testing.T) {
	clustertest.Long(t)
	t.Parallel()
	// After such an outage the scheduler and the controllers back off for up to a
	// minute before they watch again, and as long again before they list.
	result := runOn(t, clustertest.Start(t, nil), parse(t, `
timeout: 4m
batches: [{name: before}, {name: during, afterReady: before, after: 15s}]
steps: [{afterReady: before, do: restart-apiserver, down: 80s}]
`))
	wantReady(t, result, 2)
	if admitted := valuesOf(t, &result, quantity.Admitted)[1]; admitted.High < 65 {
		t.Errorf("got %+v, want the wait for the server", admitted)
	}
}

func TestAnUpdateWaitsForThePodsSync(t *testing.T) {
	clustertest.Long(t)
	t.Parallel()
	result := runOn(t, clustertest.Start(t, nil), parse(t, `
timeout: 3m
batches: [{name: left, secrets: {count: 1}}, {name: touched, secrets: {count: 1}}]
steps:
  - {afterReady: left, at: 4s, do: update-objects, batch: left, of: secrets}
  - {afterReady: touched, at: 4s, do: update-objects, batch: touched, of: secrets}
  - {afterReady: touched, at: 14s, do: touch-pods, batch: touched}
`))
	values := valuesOf(t, &result, quantity.Propagation)
	left, touched := measure.InBatch(values, "left")[0].Low, measure.InBatch(values, "touched")[0].Low
	t.Logf("left alone %.2f s; touched after 10 s, %.2f s", left, touched)
	if left < 50 || touched < 9.5 || touched > 12 {
		t.Error("want about a minute or more, and within 2 s of the touch")
	}
}
