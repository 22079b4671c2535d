package step

import (
	"context"
	"errors"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"pgregory.net/rapid"

	"github.com/podstall/podstall/harness/internal/cluster"
	"github.com/podstall/podstall/harness/internal/workload"
	"github.com/podstall/podstall/scenarios"
)

func TestAStepWaitsLongOnlyForWhatItDependsOn(t *testing.T) {
	shared := []*workload.Object{{}}
	// Steps of one group depend on each other, and on no others.
	groups := [][]func() *planned{
		{func() *planned { return &planned{processes: []cluster.Process{cluster.APIServer(1)}} }},
		{func() *planned { return &planned{processes: []cluster.Process{cluster.Kubelet("a")}} }},
		{func() *planned { return &planned{processes: []cluster.Process{cluster.Kubelet("b")}} }},
		{func() *planned { return &planned{Step: scenarios.Step{Batch: "web"}} }},
		{
			func() *planned { return &planned{Step: scenarios.Step{Batch: "first"}, objects: shared} },
			func() *planned { return &planned{Step: scenarios.Step{Batch: "second"}, objects: shared} },
		},
	}
	rapid.Check(t, func(r *rapid.T) {
		var steps []*planned
		picks := rapid.SliceOfN(rapid.IntRange(0, len(groups)-1), 1, 6).Draw(r, "groups")
		for i, group := range picks {
			steps = append(steps, groups[group][i%len(groups[group])]())
		}
		takes := time.Duration(rapid.IntRange(0, 10_000).Draw(r, "milliseconds")) * time.Millisecond
		want := takes
		if last := len(picks) - 1; last == 0 {
			want = 0
		} else if !slices.Contains(picks[:last], picks[last]) {
			want = min(takes, orderLimit)
		}
		var got time.Duration
		var err error
		synctest.Test(t, func(*testing.T) {
			due, earlier := time.Now(), steps[:len(steps)-1]
			for _, step := range earlier {
				step.due, step.done = due, make(chan struct{})
				time.AfterFunc(takes, func() { close(step.done) })
			}
			err = steps[len(earlier)].awaitTurn(context.Background(), earlier)
			got = time.Since(due)
		})
		if got != want || err != nil {
			r.Fatalf("waited %s (%v), want %s", got, err, want)
		}
	})
}

func TestAFailedStepSparesOnlyTheOtherCasesOfAHunt(t *testing.T) {
	two, violates := []scenarios.Batch{{Name: "a"}, {Name: "b"}}, &scenarios.Symptom{Violates: scenarios.AnyInvariant}
	for name, c := range map[string]struct {
		scenario scenarios.Scenario
		batch    string
		goesOn   bool
	}{
		"one of several cases":  {scenarios.Scenario{Batches: two, Symptom: violates}, "a", true},
		"the only case":         {scenarios.Scenario{Batches: two[:1], Symptom: violates}, "a", false},
		"a step on the node":    {scenarios.Scenario{Batches: two, Symptom: violates}, "", false},
		"a trial that is timed": {scenarios.Scenario{Batches: two}, "a", false},
	} {
		synctest.Test(t, func(t *testing.T) {
			ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
			defer cancel()
			r := &Runner{Stage: Stage{Scenario: &c.scenario}}
			err := r.failed(ctx, &planned{Step: scenarios.Step{Batch: c.batch}}, errors.New("refused"))
			if goesOn := ctx.Err() != nil; err == nil || goesOn != c.goesOn || goesOn != (len(r.notes) == 1) {
				t.Errorf("%s: got %v and the notes %q; the trial went on: %t", name, err, r.notes, goesOn)
			}
		})
	}
}
