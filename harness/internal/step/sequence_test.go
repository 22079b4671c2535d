package step

import (
	"context"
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
