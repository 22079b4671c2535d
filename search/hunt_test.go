package search

import (
	"context"
	"errors"
	"io/fs"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"

	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/podstall/podstall/harness"
	"github.com/podstall/podstall/harness/invariant"
	"github.com/podstall/podstall/harness/results"
	"github.com/podstall/podstall/reports/render"
	"github.com/podstall/podstall/scenarios"
)

// A planted bug breaks an invariant for every case with some traits.
type planted struct {
	invariant, traits string
	// release is the only one that has it, if it is set.
	release scenarios.Version
	known   *string
	// crowded bugs show only in a pack, as on a busy machine.
	crowded bool
}

// A huntingGround stands in for the clusters of a hunt, and ends its budget after some packs.
type huntingGround struct {
	t     *testing.T
	bugs  []planted
	packs int
	out   string
	// cutShort is the case that never runs to its end.
	cutShort string

	mu   sync.Mutex
	runs map[string]*results.Run
	ran  []string
}

func (g *huntingGround) check(s *scenarios.Scenario, _ *results.Trial) (r invariant.Result, _ error) {
	for _, b := range s.Batches {
		traits := new(s.Only(b.Name)).Traits()
		if b.Name == g.cutShort {
			r.CutShort = append(r.CutShort, b.Name)
		}
		for _, bug := range g.bugs {
			if traits.HasAll(strings.Fields(bug.traits)...) && (bug.release == "" || bug.release == s.Cluster.Kubernetes) &&
				(!bug.crowded || len(s.Batches) > 1) {
				r.Violations = append(r.Violations, invariant.Violation{
					Invariant: bug.invariant, Clause: scenarios.Clauses()[bug.invariant][0], Batch: b.Name, Known: bug.known,
					Summary: "It broke.", Evidence: []string{"1.0 s: first\nsecond"},
				})
			}
		}
	}
	return r, nil
}

func (g *huntingGround) run(_ context.Context, plan *scenarios.Plan, o harness.Options) (*results.Run, error) {
	if err := plan.Validate(); err != nil {
		g.t.Errorf("%s: %v", o.Out, err)
	}
	s := plan.Cases[0].Scenario
	checked, _ := g.check(&s, nil)
	shown := slices.ContainsFunc(checked.Violations, func(v invariant.Violation) bool { return v.Name() == s.Symptom.Violates })
	g.mu.Lock()
	defer g.mu.Unlock()
	if len(s.Batches) > cutsAtOnce {
		if g.packs--; g.packs < 0 {
			return &results.Run{}, errOutOfTime
		}
	}
	if g.runs[o.Out] == nil {
		g.runs[o.Out] = &results.Run{Manifest: results.Manifest{Variants: []results.Variant{{Scenario: s}}}}
	}
	run := g.runs[o.Out]
	for len(run.Trials) < o.Extend(run) {
		run.Trials, g.ran = append(run.Trials, results.Trial{Valid: true, Reproduced: &shown}), append(g.ran, o.Out)
	}
	return run, nil
}

func (g *huntingGround) hunt(o harness.Options, q HuntQuery, releases ...string) (*Hunt, error) {
	if g.runs == nil {
		g.runs, g.out = map[string]*results.Run{}, g.t.TempDir()
	}
	o.Out, o.Parallel = g.out, 4
	l, err := NewLab(o, Limits{})
	plan, planErr := HuntPlan(scenarios.Set("cluster.kubernetes", releases...))
	if err := errors.Join(err, planErr); err != nil {
		g.t.Fatal(err)
	}
	l.run, l.check, l.packLaunch, q.Cases = g.run, g.check, 0, plan.Cases
	l.load = func(dir string, _ ...string) (*results.Run, error) {
		g.mu.Lock()
		defer g.mu.Unlock()
		if run := g.runs[dir]; run != nil {
			return run, nil
		}
		return nil, fs.ErrNotExist
	}
	return l.Hunt(g.t.Context(), q)
}

func TestHuntReportsEachBugOnceAndSmall(t *testing.T) {
	g := huntingGround{t: t, packs: 4, bugs: []planted{
		{invariant: "pod-ends", traits: "delete-pods.force secrets", release: "1.34.3"},
		{invariant: "pod-ends", traits: "init image"},
		{invariant: "pod-starts", traits: "sidecar.probe=startup", known: new("https://example.com/1")},
		{invariant: "cleaned-up", traits: "pvcs", crowded: true},
	}}
	h, err := g.hunt(harness.Options{Seed: 1}, HuntQuery{}, "1.34.3", "1.33.4")
	if err != nil {
		t.Fatal(err)
	}
	var got []string
	for _, f := range h.Findings {
		plan, err := scenarios.Load(f.Scenario)
		if err != nil {
			t.Fatal(err)
		}
		s := &plan.Cases[0].Scenario
		if checked, _ := g.check(s, nil); s.Counts().Pods != 1 || checked.Violations[0].Name() != s.Symptom.Violates {
			t.Errorf("%s does not repeat its finding with one pod", f.Scenario)
		}
		got = append(got, strings.Join(slices.Sorted(maps.Keys(s.Traits())), " ")+"; absent on "+strings.Join(f.AbsentOn, ""))
	}
	want := []string{
		"delete-pods delete-pods.force secrets; absent on 1.33.4", "image init; absent on ", "sidecar sidecar.probe=startup; absent on ",
	}
	if diff := cmp.Diff(want, slices.Sorted(slices.Values(got))); diff != "" || h.New() != 2 || h.Cases != 4*64 {
		t.Errorf("%d new in %d cases (-want +got):\n%s", h.New(), h.Cases, diff)
	}
	if !slices.ContainsFunc(h.Suspects, func(s Suspect) bool { return s.Reason == notRepeated }) {
		t.Errorf("what shows only in a crowd is not among the suspects: %v", h.Suspects)
	}

	before := len(g.ran)
	again, err := g.hunt(harness.Options{Resume: true}, HuntQuery{}, "1.34.3", "1.33.4")
	if err != nil || len(g.ran) != before || again.Cases != h.Cases || len(again.Findings) != len(h.Findings) {
		t.Errorf("resuming gave %v, %d cases and %d findings, and ran %v", err, again.Cases, len(again.Findings), g.ran[before:])
	}
	if _, err := g.hunt(harness.Options{Resume: true, Seed: 2}, HuntQuery{}, "1.34.3", "1.33.4"); err == nil {
		t.Error("it was resumed with another seed")
	}
}

func TestPacksWaitOnlyForAClauseThatHadNoTurn(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		waiting := suspect{Violation: invariant.Violation{Invariant: "pod-ends", Clause: "no-sigterm"}}
		h := &hunter{open: []suspect{waiting}, examining: sets.New("other"), turns: map[string]int{}}
		h.dispatched.L = &h.mu
		var admitted atomic.Bool
		go func() { h.awaitExaminers(); admitted.Store(true) }()
		if synctest.Wait(); admitted.Load() {
			t.Error("a pack did not wait")
		}
		h.mu.Lock()
		h.turns[waiting.Name()]++
		h.mu.Unlock()
		h.dispatched.Broadcast()
		if synctest.Wait(); !admitted.Load() {
			t.Error("a pack waits for the second suspect of a clause")
		}
	})
}

func TestHuntWithNoFindingClaimsNothing(t *testing.T) {
	g := huntingGround{t: t, packs: 2, cutShort: "case7"}
	h, err := g.hunt(harness.Options{}, HuntQuery{Shard: results.Shard{Index: 2, Count: 3}}, "1.34.3")
	if err != nil {
		t.Fatal(err)
	}
	var text strings.Builder
	if err := render.Text(&text, h.Document()); err != nil {
		t.Fatal(err)
	}
	for _, want := range []string{"in 126 cases on 1.34.3", "Not counted: 2 cases", "does not show that there is none", "delete-pods", "seed 1 "} {
		if !strings.Contains(strings.Join(strings.Fields(text.String()), " "), want) {
			t.Errorf("want %q in:\n%s", want, &text)
		}
	}
	if want := []string{filepath.Join(g.out, "pack-002"), filepath.Join(g.out, "pack-005")}; !slices.Equal(g.ran, want) {
		t.Errorf("the shard ran %v", g.ran)
	}
}

func TestHuntLooksPastACasesFirstViolation(t *testing.T) {
	g := huntingGround{t: t, packs: 2, bugs: []planted{
		{invariant: "cleaned-up", traits: "pvcs", crowded: true},
		{invariant: "pod-ends", traits: "pvcs"},
		{invariant: "status-true", traits: "pvcs"},
	}}
	h, err := g.hunt(harness.Options{Seed: 1}, HuntQuery{}, "1.34.3")
	if err != nil || len(h.Findings) != 1 || len(h.Findings[0].Also) != 1 {
		t.Errorf("got %+v, %v; want one finding that breaks two clauses", h, err)
	}
}
