package diagnose

import (
	"slices"
	"testing"

	"github.com/podstall/podstall/reports/diagnose/finding"

	"github.com/podstall/podstall/harness/results"
)

// stall makes up a trial in which one pod took a minute to start, with counters
// that show nothing amiss until change has its way with them.
func stall(t *testing.T, change func(*results.Trial, *results.Kubelet, *results.APIServerSample)) Diagnosis {
	trial := results.Trial{
		Variant: "v", Round: 1, Valid: true, Nodes: []results.Node{{Name: "n", Kubelet: "1.34.3"}},
		Pods: []results.Pod{{Name: "p", Node: "n", Scheduled: new(0.0), Started: new(60.0), Ready: new(60.0), Outcome: results.OutcomeReady}},
	}
	e := results.Evidence{
		Kubelets: []results.Kubelet{{
			Node: "n", Config: &results.KubeletConfig{QPS: 5, Burst: 10}, Demand: &results.Demand{Pods: 1, Objects: 8},
			Samples: []results.KubeletSample{
				{CPUSeconds: new(1.0)},
				{At: 60, CPUSeconds: new(3.0), Requests: &results.Tally{Count: 9, Seconds: 0.1}, Limiter: &results.Tally{Count: 9}},
			},
		}},
		APIServer: []results.APIServerSample{{}, {At: 60, Lists: results.Tally{Count: 8, Seconds: 0.05}}},
	}
	change(&trial, &e.Kubelets[0], &e.APIServer[1])
	w, err := results.Create(t.TempDir(), results.Manifest{Variants: []results.Variant{{Name: "v"}}})
	check(t, err)
	draft, err := w.Begin()
	check(t, err)
	check(t, draft.SetEvidence(&e))
	check(t, draft.Commit(&trial))
	check(t, w.Close())
	d, err := Trial(&trial)
	check(t, err)
	return d
}

func TestWhoIsBlamed(t *testing.T) {
	type (
		trial   = results.Trial
		kubelet = results.Kubelet
		server  = results.APIServerSample
	)
	lists := func(k *kubelet, n float64) {
		k.Demand.Objects = 100
		tally := &results.Tally{Count: n, Seconds: 10 * n}
		k.Samples[1].Requests, k.Samples[1].Limiter, k.Samples[1].Fetches = tally, tally, tally
	}
	quick := func(t *trial) *results.Pod {
		t.Pods[0].Started, t.Pods[0].Ready = new(1.0), new(1.0)
		return &t.Pods[0]
	}
	update := func(t *trial, after *float64) {
		delivery := results.Delivery{Pod: quick(t).Name, After: after, ObservedFor: 200}
		t.Changes = []results.Change{{Object: results.Object{Kind: "Secret", Name: "s"}, Revision: new(1), Deliveries: []results.Delivery{delivery}}}
	}
	for name, tt := range map[string]struct {
		change func(*trial, *kubelet, *server)
		want   []finding.Cause
	}{
		"nobody, with no evidence against anybody": {func(*trial, *kubelet, *server) {}, []finding.Cause{unknown}},
		"not a kubelet that others starve of CPU": {func(t *trial, k *kubelet, s *server) {
			t.Saturated, s.Lists.Seconds = true, 30
			k.Samples[1].Requests, k.Samples[1].Limiter = &results.Tally{Count: 200, Seconds: 1500}, nil
		}, nil},
		"a kubelet that uses the CPU itself": {func(t *trial, k *kubelet, _ *server) {
			t.Saturated, k.Samples[1].CPUSeconds = true, new(70.0)
		}, []finding.Cause{cpuBound}},
		"a slow server": {func(_ *trial, _ *kubelet, s *server) { s.Lists.Seconds = 100 }, []finding.Cause{slowServer}},
		"the way to a quick server": {func(_ *trial, k *kubelet, _ *server) {
			k.Samples[1].Requests.Seconds = 9 * 12
		}, []finding.Cause{slowServer}},
		"nobody, for a declared outage": {func(t *trial, _ *kubelet, _ *server) {
			t.Outages = []results.Outage{{Machine: "n", Component: "kubelet", From: 1, To: new(58.0)}}
		}, nil},
		"a cache that gave old content": {func(t *trial, _ *kubelet, _ *server) {
			quick(t).Reads = &results.Reads{Stale: []results.StaleRead{{Object: results.Object{Kind: "Secret", Name: "s"}, Held: 1, Immutable: true}}}
		}, []finding.Cause{"secret-cache-stale"}},
		"the next sync, for an update of a minute": {func(t *trial, _ *kubelet, _ *server) { update(t, new(70.0)) }, []finding.Cause{"volume-sync-delay"}},
		"the cache, for an update that never came": {func(t *trial, _ *kubelet, _ *server) { update(t, nil) }, []finding.Cause{"secret-cache-stale"}},
		"not the cache, for a pod that is being deleted": {func(t *trial, _ *kubelet, _ *server) {
			update(t, nil)
			t.Pods[0].Terminating, t.Pods[0].Deleted = new(2.0), new(3.0)
		}, []finding.Cause{unknown}},
		"nobody, for a prompt update": {func(t *trial, _ *kubelet, _ *server) { update(t, new(1.0)) }, nil},
		"a kubelet's restart, for a flip": {func(t *trial, k *kubelet, _ *server) {
			quick(t).ReadyFlips, t.Reproduced, k.Samples[1].Born = new(1), new(true), 1e9
		}, []finding.Cause{"readiness-reset"}},
		"GETs at every sync": {func(t *trial, k *kubelet, s *server) {
			quick(t)
			t.Reproduced, k.Config.Strategy, s.Gets.Count = new(true), "Cache", 40
		}, []finding.Cause{"secret-cache-refetch"}},
		"something, whenever the symptom showed": {func(t *trial, _ *kubelet, _ *server) {
			quick(t)
			t.Reproduced = new(true)
		}, []finding.Cause{unknown}},
		"LISTs beyond the objects": {func(_ *trial, k *kubelet, _ *server) { lists(k, 250) }, []finding.Cause{relist, throttling}},
		"LISTs again after a restart": {func(_ *trial, k *kubelet, _ *server) {
			lists(k, 250)
			k.Samples[1].Born = 1e9
		}, []finding.Cause{throttling}},
		"LISTs for pods that are gone": {func(t *trial, k *kubelet, _ *server) {
			lists(k, 250)
			t.Pods = append(t.Pods, results.Pod{Name: "gone", Node: "n", Ready: new(1.0), Deleted: new(2.0)})
		}, []finding.Cause{throttling}},
		"GETs, which recur by design": {func(_ *trial, k *kubelet, _ *server) {
			lists(k, 250)
			k.Config.Strategy = "Get"
		}, []finding.Cause{throttling}},
		"nobody, when the limiter delayed no pod": {func(t *trial, k *kubelet, _ *server) {
			lists(k, 250)
			t.Pods[0].Started, t.Pods[0].Ready = new(2.0), new(2.0)
		}, nil},
	} {
		t.Run(name, func(t *testing.T) { wantCauses(t, stall(t, tt.change), tt.want...) })
	}
}

func TestPodsOfOneNameInTwoNamespaces(t *testing.T) {
	d := stall(t, func(trial *results.Trial, _ *results.Kubelet, _ *results.APIServerSample) {
		stuck := results.Pod{Name: "p", UID: "u", Node: "n", Scheduled: new(0.0), ObservedFor: 60, Outcome: results.OutcomeTimeout}
		trial.Pods = []results.Pod{stuck, stuck}
		trial.Pods[0].Namespace, trial.Pods[0].Reason = "a", "ImagePullBackOff"
		trial.Pods[1].Namespace, trial.Pods[1].Reason = "b", "CreateContainerConfigError"
	})
	wantCauses(t, d, "image-pull", "container-config-error")
}

func TestChangesFitTheRelease(t *testing.T) {
	changes, err := Changes(load(t, "relist-1.21.2"))
	check(t, err)
	names := mapped(changes, func(c finding.Remedy) string { return c.Name })
	if len(names) < 3 || names[0] != "fixed-sweep" || !slices.Contains(names, "projected-volume") || slices.Contains(names, "streaming-lists") {
		t.Fatalf("got %v", names)
	}
	if got := string(changes[1].Set["cluster.kubeletConfig.kubeAPIQPS"]); got != "200" {
		t.Errorf("%s sets %q", changes[1].Name, got)
	}
}

func TestEachNodeHasItsOwnFindings(t *testing.T) {
	look := &results.Look{}
	for node, version := range map[string]string{"old": "v1.25.3", "new": "v1.34.3"} {
		look.Kubelets = append(look.Kubelets, results.Kubelet{Node: node, Version: version, Demand: &results.Demand{Pods: 1, Objects: 310}})
		look.Waiting = append(look.Waiting, results.WaitingPod{Name: "on-" + node, Node: node, Age: 50, Reason: "CreateContainerConfigError", Message: "failed to sync secret cache"})
	}
	evidence := &Evidence{facts: newFacts(builtIn())}
	evidence.Look(look)
	d, err := evidence.Diagnose()
	check(t, err)
	wantCauses(t, d, throttling, unknown)
	wantText(t, d, "(kubelet on old; an estimate)", "(310 - 10) / 5 = 60 s", "(kubelet on new)", "(310 - 100) / 50 = 4.2 s")
}
