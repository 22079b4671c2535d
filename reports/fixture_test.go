package reports

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/podstall/podstall/harness/results"
	"github.com/podstall/podstall/internal/lists"
	"github.com/podstall/podstall/reports/diagnose/finding"
	"github.com/podstall/podstall/reports/diagnose/phase"
	"github.com/podstall/podstall/scenarios"
)

const fixtureScenario = `
apiVersion: podstall/v1
name: acme-fixture
description: Made-up timings for acme.
cluster:
  kubeletConfig: {kubeAPIQPS: 7, clusterDomain: acme.internal}
batches:
  - {name: acme-web, pods: 3, secrets: {count: 20}}
variants:
  - {name: 1.21.2, set: {cluster.kubernetes: 1.21.2}}
  - {name: acme-new, set: {cluster.kubernetes: 1.35.0, cluster.kubeletConfig.kubeAPIBurst: 9}}
timeout: 1m
symptom: {notReadyAfter: 30s}
gate: {maxRatio: 1.5}
`

// fixture makes a run of two variants, the second twice as slow. Its first trial
// has a pod that is never ready, and in the last round one trial is invalid.
func fixture(t testing.TB, rounds, pods int) *results.Run {
	t.Helper()
	plan, err := scenarios.Parse("fixture", []byte(fixtureScenario), scenarios.Set("trials", fmt.Sprint(rounds)))
	check(t, err)
	run := &results.Run{Manifest: results.Manifest{
		Podstall: "v1.0.0", StartedAt: time.Date(2026, 12, 1, 9, 0, 0, 0, time.UTC), Seed: 42, Provider: "local",
		Command: []string{"run", "/home/acme/my scenario.yaml"}, Scenario: plan.Scenario,
		Host: results.Host{OS: "linux", Arch: "amd64", Kernel: "6.1.0", CPUs: 2, MemoryBytes: 8 << 30, Cgroups: "v2"},
	}}
	for i, c := range plan.Cases {
		run.Variants = append(run.Variants, results.Variant{Name: c.Name, Scenario: c.Scenario, Binaries: []results.Binary{
			{Name: "kubelet", Version: string(c.Scenario.Cluster.Kubernetes), Source: "/home/acme/bin", SHA256: fmt.Sprint(i, "123456789")},
			{Name: "runc", Version: "1.1.5", Source: "apt", SHA256: "abcdef0123"},
		}})
	}
	random := rand.New(rand.NewPCG(1, 2))
	for round := 1; round <= rounds; round++ {
		for i, v := range run.Variants {
			version := string(v.Scenario.Cluster.Kubernetes)
			trial := results.Trial{
				Variant: v.Name, Round: round, Valid: true, Reproduced: new(false), Seconds: 10, ClusterUpSeconds: new(5.0), SetupSeconds: new(0.25),
				Versions: results.Versions{Kubernetes: version, Kubelet: version, Containerd: "2.3.0"}, Nodes: []results.Node{{Name: "acme-node"}},
			}
			for p := range pods {
				started := float64((1+i)*(2000+random.IntN(400))) / 1000
				trial.Pods = append(trial.Pods, results.Pod{
					Name: fmt.Sprint("acme-web-", p), Namespace: "acme", UID: fmt.Sprint("acme-uid-", round, i, p), Batch: "acme-web", Node: "acme-node",
					Created: float64(p%100) / 100, Scheduled: new(0.125), Started: &started, Ready: &started, Outcome: results.OutcomeReady, ObservedFor: 10,
				})
			}
			run.Trials = append(run.Trials, trial)
		}
	}
	stalled := &run.Trials[1]
	stalled.Reproduced, stalled.Seconds = new(true), 60
	stuck := &stalled.Pods[0]
	stuck.Started, stuck.Ready, stuck.Outcome, stuck.ObservedFor = nil, nil, results.OutcomeTimeout, 60
	stuck.Reason, stuck.Message = "ContainerCreating", `secret "acme-key" not found`
	broken := &run.Trials[len(run.Trials)-2]
	broken.Pods = nil
	broken.Invalidate("the watch of acme-node broke")
	return run
}

// withOperator has the second pod of the stalled trial hold a lock for ever.
func withOperator(run *results.Run) *results.Run {
	trial := &run.Trials[1]
	waiter, holder := &trial.Pods[0], &trial.Pods[1]
	waiter.Started, holder.Terminating, holder.ObservedFor = new(3.0), new(20.0), 60
	waiter.Gates = []results.Gate{{Type: "acme.example/configured", Opened: new(5.0)}, {Type: "acme.example/ready"}}
	trial.Steps = []results.Step{{At: 2, Do: "delete-pods", Target: "acme-web"}}
	trial.Operator = &results.Operator{
		InjectedFault: "hung-holder", Overlaps: 1,
		Holds: []results.Hold{{Lock: "acme/acme-web", Pod: holder.Name, PodUID: holder.UID, Handler: "on_pod_create", From: 4}},
		Waits: []results.Wait{{Lock: "acme/acme-web", Pod: waiter.Name, PodUID: waiter.UID, Handler: "on_pod_create", From: 6, Retries: 5}},
	}
	return run
}

// viewWith gives the stalled trial a finding, so that a test of layout does not
// depend on the rules of diagnosis.
func viewWith(t testing.TB, run *results.Run, options Options, found finding.Finding) *view {
	t.Helper()
	options.KeepValues = true
	v, err := newView(run, options)
	check(t, err)
	v.diagnosed.Do(func() {})
	v.phased.Do(func() {})
	v.variants[1].trials[0].diagnosis.Findings = []finding.Finding{found}
	for _, trial := range v.valid {
		trial.spans = lists.Map(trial.Pods, func(p results.Pod) []phase.Span {
			return []phase.Span{
				{Phase: phase.Scheduling, To: *p.Scheduled},
				{Phase: phase.Volumes, From: *p.Scheduled, To: elapsed(0, p.Ready, p.ObservedFor).Low},
			}
		})
	}
	return v
}

func sampleFinding() finding.Finding {
	return finding.Finding{
		Cause: "missing-object", Component: "workload", Summary: "A pod waits for a secret that does not exist.",
		Evidence: []string{"1 pod names it."}, Lines: []string{`secret "acme-key" not found`}, Check: "kubectl get secret acme-key",
		RuledOut: []finding.Exclusion{{Cause: "apiserver-slow", Why: "It answered in 2 ms."}},
		Remedies: []finding.Remedy{{Do: "Create it.", Limit: "The next try may be two minutes away."}},
	}
}

// hostile would steer a terminal, a browser, GitHub, an XML parser or a spreadsheet.
const hostile = "=cmd()|</script></title></svg></details><script>window.owned=1</script><img src=x onerror=window.owned=1>\"'&]]>" +
	"\x1b[2J\u009b\u202e\x00\xff\r\n# heading\n```\n[link](https://example.com) *bold* `code` @someone #1 www.example.com"

// hostileView has that text in every string that a user or a cluster controls.
func hostileView(t testing.TB) *view {
	t.Helper()
	run := withOperator(fixture(t, 7, 2))
	s := &run.Scenario
	s.Name, s.Description, s.Symptom.Log = hostile, "x", hostile[:100]
	run.Notes, run.Command, run.Podstall = []string{hostile}, []string{hostile}, hostile
	run.Provider, run.Host.CPUModel, run.Host.Kernel = hostile, hostile, hostile
	for i := range run.Variants {
		v := &run.Variants[i]
		v.Name, v.Binaries[0].Source, v.Binaries[0].Version = hostile+v.Name, hostile, hostile
		v.Scenario.Cluster.KubeletFlags = scenarios.Flags{hostile: hostile}
	}
	for i := range run.Trials {
		trial := &run.Trials[i]
		trial.Variant, trial.Versions.Kubelet, trial.Notes = hostile+trial.Variant, hostile, []string{hostile}
		if !trial.Valid {
			trial.InvalidReason = hostile
		}
		for j := range trial.Pods {
			p := &trial.Pods[j]
			p.Name, p.Namespace, p.Node, p.Batch, p.Message, p.Gates = hostile, hostile, hostile, hostile, hostile, []results.Gate{{Type: hostile}}
		}
	}
	o := run.Trials[1].Operator
	o.InjectedFault, o.Holds[0].Pod, o.Holds[0].Lock, o.Waits[0].Handler, run.Trials[1].Steps[0].Target = hostile, hostile, hostile, hostile, hostile
	many := []string{hostile}
	return viewWith(t, run, Options{}, finding.Finding{
		Cause: hostile, Component: hostile, Node: hostile, Summary: hostile, Evidence: many, Lines: many, Check: hostile, Next: many,
		RuledOut: []finding.Exclusion{{Cause: hostile, Why: hostile}}, Remedies: []finding.Remedy{{Do: hostile, Limit: hostile}},
	})
}

func drawn(t testing.TB, v *view, format Format) string {
	t.Helper()
	var out bytes.Buffer
	check(t, v.write(&out, format))
	return out.String()
}

func written(t testing.TB, run *results.Run, format Format, options Options) string {
	t.Helper()
	var out bytes.Buffer
	check(t, Write(&out, run, format, options))
	return out.String()
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
