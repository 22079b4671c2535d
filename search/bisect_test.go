package search

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/podstall/podstall/harness"
	"github.com/podstall/podstall/harness/results"
	"github.com/podstall/podstall/scenarios"
)

const stall = `
batches: [{name: drivers, pods: 2, secrets: {count: 300}}]
matrix: {cluster.kubernetes: [1.20.3, 1.21.2, 1.22.4]}
symptom: {notReadyAfter: 4m}
`

func newBisection(t *testing.T, good, bad string) Bisection {
	return Bisection{Cases: casesOf(t, stall), Component: Kubernetes, Good: good, Bad: bad}
}

func bisectReleases(t *testing.T, l Lab, b Bisection) (*Flip, error) {
	r, err := releaseRoute(b.Good, b.Bad, strings.Fields("1.18.8 1.20.1 1.20.3 1.21.0 1.21.2 1.22.4 1.23.5 1.24.3 1.29.4 1.34.3"))
	if err != nil {
		return nil, err
	}
	return l.bisect(t.Context(), b, r)
}

// badIn121 is a bug of every 1.21 kubelet.
func badIn121(rate float64) func(*scenarios.Scenario) (float64, error) {
	return func(s *scenarios.Scenario) (float64, error) {
		if strings.HasPrefix(string(s.Cluster.KubeletVersion()), "1.21.") {
			return rate, nil
		}
		return 0, nil
	}
}

func TestBisectFindsTheFlipEitherWay(t *testing.T) {
	for _, tc := range []struct {
		good, bad string
		want      Flip
	}{
		{"1.18.8", "v1.21.2", Flip{Direction: Broke, Before: "1.20.3", After: "1.21.0", Untested: []string{"1.20.4+"}}},
		{"1.34", "1.21", Flip{Direction: Fixed, Before: "1.21.2", After: "1.22.4", Untested: []string{"1.21.3+", "1.22.0", "1.22.1", "1.22.2", "1.22.3"}}},
	} {
		b := bench{t: t, rate: badIn121(0.6)}
		got, err := bisectReleases(t, b.lab(3), newBisection(t, tc.good, tc.bad))
		if err != nil {
			t.Fatal(err)
		}
		if diff := cmp.Diff(tc.want, *got, cmpopts.IgnoreFields(Flip{}, "Component", "Confidence", "Tried")); diff != "" {
			t.Errorf("good %s, bad %s (-want +got):\n%s", tc.good, tc.bad, diff)
		}
		if listed := trialsOf(got); listed != b.trials || got.Confidence < DefaultConfidence {
			t.Errorf("the answer lists %d of %d trials, with confidence %v", listed, b.trials, got.Confidence)
		}
	}
}

func TestBisectSaysWhatItSkipped(t *testing.T) {
	b := bench{t: t, rate: func(s *scenarios.Scenario) (float64, error) {
		switch s.Cluster.Kubernetes {
		case "1.20.3":
			return 0, errors.New("no such package")
		case "1.21.0":
			return -1, nil
		}
		return badIn121(1)(s)
	}}
	got, err := bisectReleases(t, b.lab(1), newBisection(t, "1.18.8", "1.21.2"))
	if err != nil {
		t.Fatal(err)
	}
	const want = `kubernetes: last good 1.20.1, first bad 1.21.2 (confidence 96%)
The change may be in one of these, which could not be tried: 1.20.2, 1.20.3, 1.20.4+, 1.21.0, 1.21.1

VERSION  BUG SHOWN
1.18.8   0 of 1
1.20.1   0 of 4
1.20.3   skipped: "cannot run: no such package"
1.21.0   skipped: "the kubelet exited"
1.21.2   3 of 3
`
	if diff := cmp.Diff(want, got.String()); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func TestAnswersFromABusyMachineAreQualified(t *testing.T) {
	b := bench{t: t, rate: badIn121(1), saturated: true}
	flip, err := bisectReleases(t, b.lab(1), newBisection(t, "1.18.8", "1.21.2"))
	// The good release was as busy, so the load does not explain the flip.
	if err != nil || flip.After != "1.21.0" {
		t.Errorf("got %v, %v", flip, err)
	}
	shrunk, err := b.lab(1).Shrink(t.Context(), casesOf(t, stall))
	if err != nil || !strings.Contains(shrunk.String(), "saturated") {
		t.Errorf("got %v, %v", shrunk, err)
	}
}

func TestBisectResumesWithoutLosingOrRepeatingATrial(t *testing.T) {
	q := newBisection(t, "1.34.3", "1.21.2")
	for at := 1; at < 10; at++ {
		b := bench{t: t, rate: badIn121(1), interruptAt: at}
		if _, err := bisectReleases(t, b.lab(1), q); !errors.Is(err, context.Canceled) {
			t.Fatalf("interrupted at trial %d: got %v", at, err)
		}
		b.interruptAt = 0
		got, err := bisectReleases(t, b.lab(3), q)
		if err != nil || got.After != "1.22.4" || trialsOf(got) != b.trials {
			t.Fatalf("resumed at trial %d: got %v, %v from %d trials", at, got, err, b.trials)
		}
		again, err := bisectReleases(t, b.lab(2), q)
		if diff := cmp.Diff(got, again); err != nil || diff != "" || trialsOf(got) != b.trials {
			t.Errorf("resumed when finished: %v, %d trials (-want +got):\n%s", err, b.trials, diff)
		}
	}
}

func trialsOf(f *Flip) (n int) {
	for _, tried := range f.Tried {
		n += tried.Valid + tried.Invalid
	}
	return n
}

func TestBisectOfTheKubeletKeepsOneControlPlane(t *testing.T) {
	for good, want := range map[string]scenarios.Version{"1.18.8": "1.22.4", "1.29.4": "1.29.4"} {
		b := bench{t: t, rate: badIn121(1)}
		q := newBisection(t, good, "1.21.2")
		q.Component = Kubelet
		if _, err := bisectReleases(t, b.lab(1), q); err != nil {
			t.Fatal(err)
		}
		for name, run := range b.runs {
			if c := run.Scenario.Cluster; c.Kubernetes != want || string(c.Kubelet) != name {
				t.Errorf("run %s has kubelet %s and control plane %s, want %s", name, c.Kubelet, c.Kubernetes, want)
			}
		}
	}
}

func TestBisectByGate(t *testing.T) {
	q := newBisection(t, "1.18.8", "1.34.3")
	q.Cases, q.Gate = casesOf(t, stall+"gate: {maxRatio: 2}"), true
	var names []string
	b := bench{t: t, rate: runs}
	lab := b.lab(4)
	lab.run = func(ctx context.Context, plan *scenarios.Plan, o harness.Options) (*results.Run, error) {
		if names = append(names, o.Out); o.StopEarly || o.Parallel != 4 || plan.Cases[0].Scenario.Cluster.Kubernetes != "1.18.8" {
			t.Errorf("%s is not a whole run against the good release: %+v", o.Out, o)
		}
		return b.run(ctx, plan, o)
	}
	lab.judge = func(run *results.Run) (bool, error) {
		v := run.Variants[1].Scenario.Cluster.Kubernetes
		if v == "1.23.5" {
			return false, fmt.Errorf("%w: too noisy", ErrNoAnswer)
		}
		return v > "1.23", nil
	}
	got, err := bisectReleases(t, lab, q)
	if err != nil || got.Before != "1.22.4" || got.After != "1.24.3" || !slices.Contains(got.Untested, "1.23.5") {
		t.Errorf("got %v, %v; want 1.22.4 and 1.24.3, with 1.23.5 untested", got, err)
	}
	slices.Sort(names)
	if len(slices.Compact(slices.Clone(names))) != len(names) {
		t.Errorf("a gated run was counted twice: %v", names)
	}
}

func TestFailsGates(t *testing.T) {
	for _, tc := range []struct {
		seconds float64
		rounds  int
		valid   bool
		failed  bool
		err     error
	}{{10, 6, true, false, nil}, {40, 6, true, true, nil}, {40, 1, true, false, ErrNoAnswer}, {40, 6, false, false, errInvalidTrials}} {
		s := casesOf(t, "batches: [{name: web}]\ngate: {maxRatio: 2}\ntrials: 6\nmaxTrials: 6")[0].Scenario
		s.Trials, s.MaxTrials = tc.rounds, tc.rounds
		run := &results.Run{Dirs: []string{"run"}}
		run.Scenario, run.Variants = s, []results.Variant{{Name: "good", Scenario: s}, {Name: "next", Scenario: s}}
		for round := 1; round <= tc.rounds; round++ {
			add := func(variant string, seconds float64, valid bool) {
				pod := results.Pod{Batch: "web", Started: &seconds, Ready: &seconds, Outcome: results.OutcomeReady}
				run.Trials = append(run.Trials, results.Trial{Variant: variant, Round: round, Valid: valid, Pods: []results.Pod{pod}})
			}
			add("good", 10, true)
			add("next", tc.seconds+float64(round)/10, tc.valid)
		}
		if failed, err := failsGates(run); failed != tc.failed || !errors.Is(err, tc.err) {
			t.Errorf("%+v: got %t, %v", tc, failed, err)
		}
	}
}

func TestBisectRefusals(t *testing.T) {
	always := func(rate float64, err error) func(*bench, *Lab, *Bisection) {
		return func(b *bench, _ *Lab, _ *Bisection) {
			b.rate = func(*scenarios.Scenario) (float64, error) { return rate, err }
		}
	}
	for _, tc := range []struct {
		change func(*bench, *Lab, *Bisection)
		is     error
		says   string
	}{
		{always(0, nil), ErrNoAnswer, "1.21.2, did not show the bug often enough for a search (shown in 0 of 10)"},
		{always(1, nil), ErrNoAnswer, "1.18.8, has the bug too"},
		{always(-1, nil), errInvalidTrials, "the kubelet exited"},
		{always(0, errors.New("needs root")), nil, "cannot run: needs root"},
		{func(_ *bench, _ *Lab, q *Bisection) { q.Good, q.Bad = q.Bad, q.Good }, ErrNoAnswer, "swap --good and --bad"},
		{func(_ *bench, l *Lab, _ *Bisection) { l.budget.maxTrials = 3 }, ErrNoAnswer, "after 3 trials"},
		{func(_ *bench, l *Lab, _ *Bisection) { l.budget.deadline = time.Now() }, ErrNoAnswer, "within the budget"},
		{func(_ *bench, _ *Lab, q *Bisection) { q.Good = "1.21" }, nil, "are both 1.21.2"},
		{func(_ *bench, _ *Lab, q *Bisection) { q.Good = "1.19" }, nil, "no release of 1.19"},
		{func(_ *bench, _ *Lab, q *Bisection) { q.Good = "../x" }, nil, "is not a release"},
		{func(_ *bench, _ *Lab, q *Bisection) { q.Component = Containerd }, nil, "--variant: 1.20.3, 1.21.2, 1.22.4"},
		{func(_ *bench, _ *Lab, q *Bisection) { q.Cases = casesOf(t, "batches: [{name: a}]") }, nil, "no symptom or gate"},
	} {
		b := &bench{t: t, rate: badIn121(1)}
		l, q := b.lab(1), newBisection(t, "1.18.8", "1.21.2")
		tc.change(b, &l, &q)
		_, err := bisectReleases(t, l, q)
		if err == nil || !strings.Contains(err.Error(), tc.says) || tc.is != nil && !errors.Is(err, tc.is) {
			t.Errorf("got %v, want %v saying %q", err, tc.is, tc.says)
		}
	}
}

func TestBisectMovesInFromAnEndThatTheProviderDoesNotSupport(t *testing.T) {
	b := bench{t: t, rate: func(s *scenarios.Scenario) (float64, error) {
		if s.Cluster.Kubernetes == "1.18.8" {
			return 0, errors.ErrUnsupported
		}
		return badIn121(1)(s)
	}}
	got, err := bisectReleases(t, b.lab(1), newBisection(t, "1.18.8", "1.21.2"))
	if err != nil || got.Before != "1.20.3" || got.After != "1.21.0" || got.Tried[0].Skipped == "" {
		t.Errorf("got %v, %v", got, err)
	}
	if _, err := bisectReleases(t, b.lab(1), newBisection(t, "1.18.8", "1.20.1")); !errors.Is(err, errCannotRun) {
		t.Errorf("with one release left: %v", err)
	}
}

type noteTaker struct {
	harness.Observer
	note func(string)
}

func (n noteTaker) Note(text string) { n.note(text) }

// A wave takes as long as its slowest trial, so the waves are the search's time.
func TestBisectNeedsFewWavesWhereManyTrialsFit(t *testing.T) {
	for parallel, most := range map[int]int{3: 4, 4: 3, 5: 2, 8: 2} {
		b, waves := bench{t: t, rate: badIn121(1)}, 1
		lab := b.lab(parallel)
		lab.options.Observer = noteTaker{note: func(text string) {
			if strings.HasPrefix(text, "likeliest so far") {
				waves++
			}
		}}
		if got, err := bisectReleases(t, lab, newBisection(t, "1.18.8", "1.21.2")); err != nil || got.After != "1.21.0" || waves > most {
			t.Errorf("%d at a time: got %v, %v in %d waves; want at most %d", parallel, got, err, waves, most)
		}
	}
}

func TestBisectOfCommits(t *testing.T) {
	var commits []string
	for i := range 30 {
		commits = append(commits, fmt.Sprintf("%02d%038d", i, 0))
	}
	for _, tc := range []struct {
		fork, broken, before, after int
		direction                   Direction
		untested                    []string
	}{
		{0, 14, 16, 17, Broke, nil}, {0, 16, 15, 17, Broke, commits[16:17]}, {29, 14, 17, 16, Fixed, nil}, {5, 14, 16, 17, Broke, nil}, {17, 14, 17, 16, Fixed, nil},
	} {
		b := bench{t: t, rate: func(s *scenarios.Scenario) (float64, error) {
			if plan := (scenarios.Plan{Cases: []scenarios.Case{{Scenario: *s}}}); s.Cluster.Kubernetes != "1.22.4" || len(plan.HostAccess()) > 0 {
				t.Errorf("a trial of %+v needs %q", s.Cluster, plan.HostAccess())
			}
			if s.Cluster.Kubelet >= "17" {
				return 1, nil
			}
			return 0, nil
		}}
		builds := map[string]int{}
		build := func(_ context.Context, commit string) (string, error) {
			if builds[commit]++; builds[commit] > 1 {
				t.Errorf("%s was built twice", commit)
			}
			if commit == commits[tc.broken] {
				return "", fmt.Errorf("%w: the build failed", errCannotRun)
			}
			return "/builds/" + commit, nil
		}
		got, err := b.lab(3).bisect(t.Context(), Bisection{Cases: casesOf(t, stall), Component: Kubelet}, commitRoute(commits, tc.fork, build))
		if err != nil || got.Before != commits[tc.before] || got.After != commits[tc.after] || got.Direction != tc.direction || !slices.Equal(got.Untested, tc.untested) || len(builds) > 12 {
			t.Errorf("%+v: got %v, %v from %d builds", tc, got, err, len(builds))
		}
	}
}
