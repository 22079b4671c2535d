package search

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	k8srelease "github.com/podstall/podstall/harness/release"
	"github.com/podstall/podstall/harness/results"
	"github.com/podstall/podstall/internal/quantity"
	"github.com/podstall/podstall/internal/stats"
	"github.com/podstall/podstall/reports/diagnose/starter"
	"github.com/podstall/podstall/scenarios"
)

const (
	upgradeSuite = "upgrade-suite"
	// A stuck pod must be watched for longer than an invariant's deadline, and for less than the whole budget.
	shortestWatch, usualWatch = scenarios.Duration(time.Minute), scenarios.Duration(2 * time.Minute)
	// manyObjects is the count of secrets and ConfigMaps from which a workload has the trait of that name.
	manyObjects = 50
	// firstSidecars is the first minor release in which sidecars need no feature gate.
	firstSidecars = 29
)

// An UpgradeQuery names the two releases.
type UpgradeQuery struct {
	old, new string
	// kubeletOnly is set if a folder holds no control plane. Both sides then get the scenario's.
	kubeletOnly bool
}

// NewUpgradeQuery takes releases, folders of binaries, or folders written NAME=FOLDER.
func NewUpgradeQuery(from, to string) UpgradeQuery {
	var q UpgradeQuery
	version := func(written, name string) string {
		if strings.Contains(written, "=") || k8srelease.TraitsOf(written).Minor > 0 && !strings.Contains(written, "/") {
			return written
		} else if _, err := os.Stat(written); err == nil || strings.Contains(written, "/") {
			return name + "=" + written
		}
		return written
	}
	q.old, q.new = version(from, "old"), version(to, "new")
	for _, v := range []string{q.old, q.new} {
		if _, folder, ok := strings.Cut(v, "="); ok {
			_, err := os.Stat(filepath.Join(folder, results.ComponentAPIServer))
			q.kubeletOnly = q.kubeletOnly || err != nil
		}
	}
	return q
}

func (q UpgradeQuery) override(versions ...string) scenarios.Override {
	if q.kubeletOnly {
		return scenarios.Set("cluster.kubelet", versions...)
	}
	return scenarios.Set("cluster.kubernetes", versions...)
}

// Plan loads the scenarios, or else the built-in suite. Each variant of each is a workload, and a case of the plan.
func (q UpgradeQuery) Plan(names []string, overrides ...scenarios.Override) (*scenarios.Plan, error) {
	sets := func(path string) bool {
		return slices.ContainsFunc(overrides, func(o scenarios.Override) bool { return o.Path == path })
	}
	if sets("cluster.kubelet") || sets("cluster.kubernetes") && !q.kubeletOnly {
		return nil, errors.New("OLD and NEW choose the versions, so leave out --kubernetes and --kubelet")
	}
	// A scenario that kept its own kubelet would compare that with itself.
	overrides = append(slices.Clip(overrides), scenarios.Set("cluster.kubelet", "null"), q.override(q.old))
	if len(names) == 0 {
		names = []string{upgradeSuite}
	}
	all, named := scenarios.Plan{}, map[string]int{}
	for _, name := range names {
		plan, err := starter.Load(name, overrides...)
		if err != nil {
			return nil, err
		}
		for _, c := range plan.Cases {
			w := scenarios.Case{Name: c.Scenario.Name, Scenario: c.Scenario}
			if len(plan.Cases) > 1 {
				w.Name += "-" + c.Name
			}
			// Every capture has the same name.
			if named[w.Name]++; named[w.Name] > 1 {
				w.Name = fmt.Sprintf("%s_%d", w.Name, named[w.Name])
			}
			s := &w.Scenario
			if s.Expect = ""; s.Timeout == scenarios.DefaultTimeout && s.Symptom == nil && !sets("timeout") {
				s.Timeout = usualWatch
			}
			if name == upgradeSuite && q.lacksSidecars() {
				s.Batches = slices.DeleteFunc(s.Batches, func(b scenarios.Batch) bool { return b.Name == "sidecars" })
			}
			all.Scenario.Name, all.Cases = s.Name, append(all.Cases, w)
		}
	}
	return &all, nil
}

func (q UpgradeQuery) lacksSidecars() bool {
	return slices.ContainsFunc([]string{q.old, q.new}, func(version string) bool {
		minor := k8srelease.TraitsOf(version).Minor
		return minor > 0 && minor < firstSidecars
	})
}

// borrow loads a bug's scenario, for the releases of a workload. Its first variant is one that shows the bug.
func (q UpgradeQuery) borrow(name string, workload scenarios.Scenario) (scenarios.Scenario, error) {
	plan, err := scenarios.Load(name)
	if err != nil {
		return scenarios.Scenario{}, err
	}
	s, own := plan.Cases[0].Scenario, workload.Cluster
	s.Cluster.Kubernetes, s.Cluster.Kubelet, s.Cluster.Containerd = own.Kubernetes, own.Kubelet, own.Containerd
	s.OwnFolders, s.Expect, s.Gate, s.Gates, s.MaxTrials = workload.OwnFolders, "", nil, nil, 0
	return s, nil
}

// fits reports whether a batch of a workload has what a bug needs. A bug that names no needs fits none.
func fits(bug k8srelease.Bug, s *scenarios.Scenario) bool {
	return len(bug.With) > 0 && slices.ContainsFunc(s.Batches, func(b scenarios.Batch) bool {
		traits := new(s.Only(b.Name)).Traits()
		if counts := s.Counts(); counts.Secrets+counts.ConfigMaps >= manyObjects {
			traits.Insert("manyObjects")
		}
		return bug.Fits(traits.UnsortedList())
	})
}

// watched makes a scenario whose trials stay open until its pods are ready and every invariant can be judged.
func watched(s scenarios.Scenario) scenarios.Scenario {
	s.Symptom, s.Gate, s.Gates = &scenarios.Symptom{Violates: scenarios.AnyInvariant}, nil, wideLimits()[:1]
	s.Trials, s.MaxTrials, s.Timeout = 1, 0, max(s.Timeout, shortestWatch)
	return s
}

// wideLimits are for a test of few rounds, which can tell only large differences from noise.
func wideLimits() []scenarios.Gate {
	var limits []scenarios.Gate
	for _, name := range []quantity.Name{quantity.Started, quantity.Admitted, quantity.Deleted, quantity.Propagation} {
		limits = append(limits, scenarios.Gate{Metric: name, Stat: stats.Max, MaxRatio: 2, MinDelta: "3s"})
	}
	// Before 1.35 a race decides whether a kubelet's restart resets readiness. From then on an invariant forbids it.
	return append(limits, scenarios.Gate{Metric: quantity.ReadyFlips, Stat: stats.Max, MinDelta: "1000"})
}

// gated adds gates on start times and the kubelet's costs, where a scenario has none, and the rounds that they need.
func gated(s scenarios.Scenario) scenarios.Scenario {
	gates := s.AllGates()
	for _, usual := range []scenarios.Gate{
		// A kubelet looks at its containers once a second, so start times move in steps of that size.
		{Metric: quantity.Started, MinDelta: "2s"},
		{Metric: quantity.KubeletCPU, MinDelta: "1s"},
		{Metric: quantity.KubeletMemory, MinDelta: "20Mi"},
	} {
		if !slices.ContainsFunc(gates, func(g scenarios.Gate) bool {
			same := g.Metric == usual.Metric || g.Metric == quantity.Ready && usual.Metric == quantity.Started
			return same && g.Batch == "" && g.HasRatio()
		}) {
			gates = append(gates, usual)
		}
	}
	// The first look at the gates may spend two thirds of the error rate.
	s.Trials = max(s.Trials, stats.Paired.FewestTrials(stats.ErrorRate*2/3/float64(len(gates))))
	s.Gate, s.Gates, s.MaxTrials = nil, gates, max(s.MaxTrials, 4*s.Trials)
	return s
}

// lastReady names the batch that was the last to be ready on the new release.
func lastReady(s scenarios.Scenario, run *results.Run) string {
	last, latest := s.Batches[len(s.Batches)-1].Name, 0.0
	if run == nil {
		return last
	}
	_, trials := sides(run)
	if i := slices.IndexFunc(trials, func(t results.Trial) bool { return t.Valid }); i >= 0 {
		for _, p := range trials[i].Pods {
			if p.Ready != nil && p.Created+*p.Ready > latest {
				last, latest = p.Batch, p.Created+*p.Ready
			}
		}
	}
	return last
}

// lifeOf replaces a scenario's steps and faults. Once the last batch is ready, the
// new steps rotate objects, restart the kubelet and delete the pods.
func lifeOf(s scenarios.Scenario, last string) scenarios.Scenario {
	s.Steps, s.Faults = nil, nil
	add := func(at time.Duration, step scenarios.Step) {
		step.AfterReady, step.At = last, scenarios.Duration(at)
		s.Steps = append(s.Steps, step)
	}
	add(8*time.Second, scenarios.Step{Do: scenarios.RestartKubelet})
	for _, b := range s.Batches {
		if b.Churn != nil {
			continue // Its pods come and go already.
		}
		before := len(s.Steps)
		for i, objects := range []scenarios.Objects{b.Secrets, b.ConfigMaps} {
			if picked := rotatable(objects); picked != nil {
				of := []scenarios.ObjectKind{scenarios.Secrets, scenarios.ConfigMaps}[i]
				add(time.Second, scenarios.Step{Do: scenarios.UpdateObjects, Batch: b.Name, Of: of, Objects: picked})
			}
		}
		if len(s.Steps) > before {
			// This makes the kubelet refresh the volumes now, and not a minute later.
			add(3*time.Second, scenarios.Step{Do: scenarios.TouchPods, Batch: b.Name})
		}
		// A restart is watched for 10 s after the kubelet is back.
		add(22*time.Second, scenarios.Step{Do: scenarios.DeletePods, Batch: b.Name})
	}
	return s
}

// rotatable returns the first object of each group that a running pod sees change.
func rotatable(objects scenarios.Objects) (ordinals []int) {
	first := 0
	for _, g := range objects.Groups() {
		if !g.Immutable && (g.Mount == scenarios.MountVolume || g.Mount == scenarios.MountProjected) {
			ordinals = append(ordinals, first)
		}
		first += g.Count
	}
	return ordinals
}
