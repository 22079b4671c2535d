package search

import (
	"context"
	"errors"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/podstall/podstall/harness"
	"github.com/podstall/podstall/harness/invariant"
	k8srelease "github.com/podstall/podstall/harness/release"
	"github.com/podstall/podstall/harness/results"
	"github.com/podstall/podstall/reports/compare"
	"github.com/podstall/podstall/scenarios"
)

// A madeUp is a trial in the making: one of the test with this name, on the old release or the new one.
type madeUp struct {
	*results.Trial
	test    string
	isNew   bool
	checked *invariant.Result
}

func (m madeUp) in(test string) bool { return strings.HasSuffix(m.test, test) }

func (m madeUp) violate(name, knownBug string) {
	v := invariant.Violation{Pod: "web-0"}
	if v.Invariant, v.Clause, _ = strings.Cut(name, "/"); knownBug != "" {
		v.Known = new("https://github.com/kubernetes/kubernetes/issues/" + knownBug)
	}
	m.checked.Violations = append(m.checked.Violations, v)
}

func (m madeUp) take(seconds float64) { m.Pods[0].Started, m.Pods[0].Ready = &seconds, &seconds }

// An upgradeRig stands in for the harness. Its run folders are real, as the gates read their evidence.
type upgradeRig struct {
	from, to, workload string
	alter              func(madeUp)
	// hangsIn names a test whose second round lasts until the budget ends.
	hangsIn string
	budget  time.Duration
}

func (r upgradeRig) upgrade(t *testing.T) (*Upgrade, error) {
	t.Helper()
	dir := t.TempDir()
	must := func(err error) {
		if t.Helper(); err != nil {
			t.Fatal(err)
		}
	}
	file := filepath.Join(dir, "w.yaml")
	must(os.WriteFile(file, []byte("apiVersion: podstall/v1\nname: w\n"+r.workload), 0o644))
	q := NewUpgradeQuery(r.from, r.to)
	plan, err := q.Plan([]string{file})
	must(err)
	l, err := NewLab(harness.Options{Out: filepath.Join(dir, "out")}, Limits{Budget: r.budget})
	must(err)

	checked := map[time.Time]*invariant.Result{}
	l.check = func(_ *scenarios.Scenario, t *results.Trial) (invariant.Result, error) {
		return *checked[t.LaunchedAt], nil
	}
	l.run = func(ctx context.Context, plan *scenarios.Plan, o harness.Options) (*results.Run, error) {
		must(plan.Validate())
		m := results.Manifest{Scenario: plan.Scenario}
		for _, c := range plan.Cases {
			binaries := []results.Binary{{SHA256: string(c.Scenario.Cluster.KubeletVersion())}}
			m.Variants = append(m.Variants, results.Variant{Name: c.Name, Scenario: c.Scenario, Binaries: binaries})
		}
		w, err := results.Create(o.Out, m)
		must(err)
		defer func() { must(w.Close()) }()
		for round, total := 1, plan.Scenario.Trials; ; round++ {
			if round == 1 || round > total {
				run, err := results.Load(o.Out)
				must(err)
				if total = max(total, o.Extend(run)); round > total {
					return run, nil
				}
			}
			if round == 2 && filepath.Base(o.Out) == r.hangsIn {
				<-ctx.Done()
				run, err := results.Load(o.Out)
				return run, errors.Join(err, ctx.Err())
			}
			for i, v := range m.Variants {
				trial := madeUp{&results.Trial{
					Variant: v.Name, Round: round, Valid: true, Reproduced: new(false), Seconds: 10,
					LaunchedAt: time.Unix(int64(1+len(checked)), 0).UTC(), Nodes: []results.Node{{Name: "node-1"}},
					Versions: results.Versions{Kubelet: v.Binaries[0].SHA256},
					Pods:     []results.Pod{{Batch: "web", Node: "node-1", ObservedFor: 60}},
				}, filepath.Base(o.Out), i == 1, new(invariant.Result)}
				checked[trial.LaunchedAt] = trial.checked
				if trial.take(3); r.alter != nil {
					r.alter(trial)
				}
				draft, err := w.Begin()
				must(err)
				must(errors.Join(draft.SetEvidence(steadyKubelet()), draft.Commit(trial.Trial)))
			}
		}
	}
	return l.Upgrade(t.Context(), q, plan.Cases)
}

func steadyKubelet() *results.Evidence {
	memory := []results.Reading{{At: 0, Value: 80 << 20}, {At: 10, Value: 80 << 20}}
	return &results.Evidence{Processes: []results.Process{{
		Machine: "node-1", Component: results.ComponentKubelet, MemoryBytes: memory, PeakMemoryBytes: memory,
		CPUSeconds: []results.Reading{{At: 0, Value: 1}, {At: 10, Value: 2}},
	}}}
}

const (
	plainPod  = "batches: [{name: web}]\n"
	hookedPod = `batches:
  - name: web
    podTemplate: {spec: {containers: [{name: main, lifecycle: {postStart: {sleep: {seconds: 3}}}}]}}
`
)

// onNew changes the new release's trials of the tests whose names end in a text.
func onNew(test string, change func(madeUp)) func(madeUp) {
	return func(m madeUp) {
		if m.isNew && m.in(test) {
			change(m)
		}
	}
}

func TestUpgradeVerdicts(t *testing.T) {
	minor := func(workload string, alter func(madeUp)) upgradeRig {
		return upgradeRig{from: "1.33.4", to: "1.34.3", workload: workload, alter: alter}
	}
	buggy := func(workload string, alter func(madeUp)) upgradeRig {
		return upgradeRig{from: "1.31.4", to: "1.32.2", workload: workload, alter: alter}
	}
	slow := func(m madeUp) { m.take(6) }
	shows := func(m madeUp) { m.Reproduced = new(true) }
	breaks := func(m madeUp) { m.violate("pod-ends/no-sigterm", "") }
	breaksAsKnown := func(m madeUp) { m.violate("pod-ends/stays-pulling", "121435") }
	for name, c := range map[string]struct {
		upgradeRig
		want string
	}{
		"no difference":       {minor(plainPod, nil), "pass: 1.34.3 did as well as 1.33.4 in all 3 tests"},
		"a small difference":  {minor(plainPod, onNew("", func(m madeUp) { m.take(4.5) })), "pass"},
		"twice as slow":       {minor(plainPod, onNew("", slow)), "fail: The p95 started time of 1.34.3 is 2.00×"},
		"a new violation":     {minor(plainPod, onNew("life", breaks)), "fail: 1.34.3 violated pod-ends/no-sigterm"},
		"a shared violation":  {minor(plainPod, breaks), "pass"},
		"a shared known bug":  {minor(plainPod, breaksAsKnown), "pass"},
		"a known bug's luck":  {minor(plainPod, onNew("", breaksAsKnown)), "inconclusive: 1.34.3 violated"},
		"a max that is kept":  {minor(plainPod+"gate: {max: 4s}", nil), "pass"},
		"a max both break":    {minor(plainPod+"gate: {max: 2s, maxRatio: none}", nil), "pass"},
		"a max only new does": {minor(plainPod+"gate: {max: 4s}", onNew("", func(m madeUp) { m.take(4.5) })), "fail"},
		"a new symptom":       {minor(plainPod+"symptom: {log: oops}", onNew("gates", shows)), "fail: 1.34.3 showed"},
		"a shared symptom":    {minor(plainPod+"symptom: {log: oops}\nexpect: absent", shows), "pass"},
		"a violation once": {minor(plainPod, onNew("life", func(m madeUp) {
			if m.Round == 1 {
				breaks(m)
			}
		})), "inconclusive: 1.34.3 violated pod-ends/no-sigterm in 1 of 6"},
		"an unknown bug beside a known one": {minor(plainPod, onNew("life", func(m madeUp) {
			breaks(m)
			breaksAsKnown(m)
		})), "fail"},
		"a rotation that never arrives": {minor(plainPod, func(m madeUp) {
			d := results.Delivery{Batch: "web", ObservedFor: 20}
			if !m.isNew {
				d.After = new(2.0)
			}
			m.Changes = []results.Change{{Revision: new(1), Deliveries: []results.Delivery{d}}}
		}), "fail"},
		"steps that never ran": {minor(plainPod, func(m madeUp) {
			if m.in("life") {
				m.Omit(results.StepNotRun, 0)
			}
		}), "inconclusive: Only 0 of 6 trials"},
		"an invariant unchecked": {minor(plainPod, onNew("life", func(m madeUp) {
			m.checked.Unchecked = []string{"cleaned-up"}
		})), "inconclusive: cleaned-up could be checked on 1.33.4, but not"},
		"the same programs": {upgradeRig{from: "1.34.3", to: "1.34.3", workload: plainPod, alter: onNew("", slow)},
			"inconclusive: The p95 started time"},
		"a known bug in the workload": {buggy(hookedPod, onNew("start", func(m madeUp) {
			m.violate("status-true/start-not-reported", "129907")
		})), "fail: The workload meets the known bug #129907"},
		"a known bug's scenario":      {buggy(hookedPod, onNew("129907", shows)), "fail: The known bug #129907 fits"},
		"a known bug that is not hit": {buggy(hookedPod, nil), "pass: 1.32.2 did as well as 1.31.4 in all 4 tests"},
		"a known bug that fits not":   {buggy(plainPod, onNew("129907", shows)), "pass"},
		"a known bug's blind trials": {buggy(hookedPod, onNew("129907", func(m madeUp) { m.Reproduced = nil })),
			"inconclusive"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			u, err := c.upgrade(t)
			if err != nil {
				t.Fatal(err)
			}
			if got := string(u.Verdict) + ": " + u.Reason; !strings.HasPrefix(got, c.want) {
				t.Errorf("want %s, got\n%s", c.want, textOf(t, u))
			}
		})
	}
}

func TestUpgradeOutOfBudgetIsNoPass(t *testing.T) {
	for _, r := range []upgradeRig{{budget: time.Nanosecond}, {budget: 2 * time.Second, hangsIn: "w-gates"}} {
		r.from, r.to, r.workload = "1.33.4", "1.34.3", plainPod
		u, err := r.upgrade(t)
		if err != nil || u.Verdict != compare.Inconclusive || !strings.Contains(u.Reason, "The budget ended") ||
			!strings.Contains(strings.Join(u.NotTested, " "), "(w-gates): the budget ended") {
			t.Errorf("with a budget of %s: %+v, %v", r.budget, u, err)
		}
	}
}

func TestUpgradeWithBrokenClustersIsNoPass(t *testing.T) {
	u, err := upgradeRig{from: "1.33.4", to: "1.34.3", workload: plainPod, alter: onNew("life", func(m madeUp) {
		m.Invalidate("the kubelet exited")
	})}.upgrade(t)
	if !errors.As(err, new(HarnessError)) || u.Verdict != compare.Inconclusive {
		t.Errorf("%+v, %v", u, err)
	}
}

func TestUpgradeBetweenReleasesThatBehaveAlikeDoesNotFail(t *testing.T) {
	for seed := range uint64(8) {
		random := rand.New(rand.NewPCG(seed, 0))
		u, err := upgradeRig{from: "1.33.4", to: "1.34.3", workload: plainPod, alter: func(m madeUp) {
			if m.take(3 * math.Exp(0.2*random.NormFloat64())); random.IntN(2) == 0 {
				m.violate("pod-ends/no-sigterm", "")
			}
		}}.upgrade(t)
		if err != nil || u.Verdict == compare.Fail {
			t.Errorf("seed %d: %+v, %v", seed, u, err)
		}
	}
}

func TestUpgradeListsKnownBugs(t *testing.T) {
	u, err := upgradeRig{from: "1.31.4", to: "1.32.2", workload: plainPod}.upgrade(t)
	if err != nil {
		t.Fatal(err)
	}
	var got []string
	for _, b := range u.KnownBugs {
		got = append(got, bugNumber(b.Link)+" "+string(b.Change))
	}
	for want, listed := range map[string]bool{
		"#129907 introduced": true, "#126650 fixed": true, "#121435 introduced": false,
	} {
		if slices.Contains(got, want) != listed {
			t.Errorf("%s should be listed: %t; got %v", want, listed, got)
		}
	}
}

func TestAFindingPassesOnlyIfTheOldReleaseShowsIt(t *testing.T) {
	// Each character is a trial, which showed the bug or not.
	for trials, want := range map[[2]string]compare.Verdict{
		{"1", "1"}: compare.Pass, {"0", "0"}: compare.Inconclusive, {"000", "111"}: compare.Inconclusive,
		{"0000", "1111"}: compare.Fail, {"001", "110"}: compare.Pass,
	} {
		run := &results.Run{Manifest: results.Manifest{Variants: []results.Variant{{Name: "old"}, {Name: "new"}}}}
		for i, v := range run.Variants {
			for _, shown := range trials[i] {
				trial := results.Trial{Variant: v.Name, Valid: true, Reproduced: new(shown == '1')}
				run.Trials = append(run.Trials, trial)
			}
		}
		if got := judgeFinding(run); got.Verdict != want {
			t.Errorf("%v: got %v, want %s", trials, got, want)
		}
	}
}

func TestEachKnownBugFitsItsOwnScenario(t *testing.T) {
	for _, bug := range k8srelease.Bugs() {
		if bug.Scenario == "" || len(bug.With) == 0 {
			continue
		}
		s, err := UpgradeQuery{}.borrow(bug.Scenario, scenarios.Scenario{})
		if err != nil || s.Symptom == nil || len(bug.Violates) == 0 && !fits(bug, &s) {
			t.Errorf("%s needs %v, and its scenario has %v: %v", bug.Link, bug.With, s.Traits().UnsortedList(), err)
		}
	}
}

func TestUpgradePlans(t *testing.T) {
	kubeletOnly := t.TempDir()
	for _, c := range []struct {
		from, to string
		names    []string
		kubelets string
		sidecars bool
	}{
		{"v1.33", "1.34.3", nil, "1.33 1.34.3", true},
		{"1.28.3", "1.34.3", nil, "1.28.3 1.34.3", false},
		{"1.33.4", kubeletOnly, nil, "1.33.4 new=" + kubeletOnly, true},
		{"1.33.4", "1.34.3", []string{"secret-stall", "immutable-rollout", "secret-stall"}, "1.33.4 1.34.3", false},
	} {
		q := NewUpgradeQuery(c.from, c.to)
		workloads, err := q.Plan(c.names)
		if err != nil {
			t.Fatal(err)
		}
		for _, w := range workloads.Cases {
			s := w.Scenario
			for _, s := range []scenarios.Scenario{watched(lifeOf(s, lastReady(s, nil))), gated(s)} {
				plan, err := s.Plan(q.override(q.old, q.new))
				if err != nil {
					t.Fatal(err)
				}
				before, after := plan.Cases[0].Scenario.Cluster, plan.Cases[1].Scenario.Cluster
				got := before.KubeletVersion() + " " + after.KubeletVersion()
				if string(got) != c.kubelets || s.Traits().Has("sidecar") != c.sidecars || len(plan.HostAccess()) > 0 {
					t.Errorf("%s of %+v compares %s, with %v", w.Name, c, got, s.Traits().UnsortedList())
				}
			}
		}
	}
}
