package step

import (
	"context"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/podstall/podstall/harness/internal/cluster"
	"github.com/podstall/podstall/harness/internal/retry"
	"github.com/podstall/podstall/harness/internal/workload"
	"github.com/podstall/podstall/scenarios"
)

func TestEveryStepHasAnAction(t *testing.T) {
	_, err := scenarios.Parse("s.yaml", []byte("apiVersion: podstall/v1\nname: s\nbatches: [{name: a}]\nsteps: [{do: zzzzzzzzzzzzzz}]"))
	_, choices, _ := strings.Cut(err.Error(), "choose from ")
	for do := range strings.SplitSeq(choices, ", ") {
		if kinds()[scenarios.Action(do)].act == nil {
			t.Errorf("a scenario may have the step %q, which has no action", do)
		}
	}
}

func TestAStepWithoutAnActionIsRefused(t *testing.T) {
	if err := new(Runner).check(scenarios.Step{Do: "shuffle-pods", Batch: "a"}); err == nil {
		t.Error("it was taken")
	}
}

func TestNeeds(t *testing.T) {
	s := &scenarios.Scenario{
		Steps:   []scenarios.Step{{Do: scenarios.UpdateObjects}, {Do: scenarios.RestartContainerd}, {Do: scenarios.RestartAPIServer}},
		Symptom: &scenarios.Symptom{Metric: "propagation"},
	}
	for provider, want := range map[string][]string{
		cluster.Local: nil, cluster.Kind: {"steps[2]"}, cluster.Existing: {"steps[1]", "steps[2]", "symptom.metric"},
	} {
		var got []string
		if err := cluster.CheckNeeds(provider, Needs(s)); err != nil {
			for line := range strings.Lines(err.Error()) {
				field, _, _ := strings.Cut(line, ":")
				got = append(got, field)
			}
		}
		if strings.Join(got, " ") != strings.Join(want, " ") {
			t.Errorf("%s refuses %q, want %q", provider, got, want)
		}
	}
}

func TestOnlyAComponentsOutageIsARestart(t *testing.T) {
	want := []scenarios.Action{scenarios.RebootNode, scenarios.RestartKubelet, scenarios.RestartContainerd, scenarios.RestartAPIServer}
	for do := range kinds() {
		if got := Restarts(&scenarios.Scenario{Steps: []scenarios.Step{{Do: do}}}); got != slices.Contains(want, do) {
			t.Errorf("%s: got %t", do, got)
		}
	}
}

func TestRestartsOfTheOperatorNeverOverlap(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := &Runner{down: map[cluster.Process]chan struct{}{}}
		r.Schedule = new(workload.Schedule)
		r.RestartOperator = func(ctx context.Context, _ scenarios.Step) error { return retry.Sleep(ctx, time.Minute) }
		began := time.Now()
		var both sync.WaitGroup
		for range 2 {
			both.Go(func() {
				if _, err := r.restartOperator(t.Context(), &planned{processes: theOperator(r, scenarios.Step{})}); err != nil {
					t.Error(err)
				}
			})
		}
		if both.Wait(); time.Since(began) != 2*time.Minute {
			t.Errorf("two restarts of a minute each took %s", time.Since(began))
		}
	})
}
