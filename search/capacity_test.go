package search

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/podstall/podstall/harness/results"
	"github.com/podstall/podstall/internal/stats"
	"github.com/podstall/podstall/scenarios"
)

func runs(*scenarios.Scenario) (float64, error) { return 0, nil }

func readyP95() Measure { return Measure{Metric: "ready", Stat: "p95"} }

func newSizing(t *testing.T) Sizing {
	return Sizing{Cases: casesOf(t, "batches: [{name: web}]"), Path: "batches.web.secrets.count", Measure: readyP95(), Limit: 20, Cause: oneCause}
}

// limited takes a second for every five secrets, so that 97 keep a limit of 20 s.
func limited(s *scenarios.Scenario, random *rand.Rand) float64 {
	return 0.5 + float64(s.Batches[0].Secrets.Count)/5 + 0.1*random.Float64()
}

func TestSizeResumesWithoutLosingOrRepeatingATrial(t *testing.T) {
	b := bench{t: t, rate: runs, ready: limited, interruptAt: 7}
	if _, err := b.lab(1).Size(t.Context(), newSizing(t)); !errors.Is(err, context.Canceled) {
		t.Fatal(err)
	}
	b.interruptAt = 0
	got, err := b.lab(2).Size(t.Context(), newSizing(t))
	if err != nil || !got.Settled || *got.Holds > 97 || *got.Breaks <= 97 || !near(*got.Holds, *got.Breaks) || !strings.Contains(got.String(), "The cause at the break is") {
		t.Fatalf("got %v, %v", got, err)
	}
	listed, ran := 0, b.trials
	for _, load := range got.Tried {
		listed += load.Valid
	}
	if again, err := b.lab(1).Size(t.Context(), newSizing(t)); err != nil || again.String() != got.String() || listed != ran || b.trials != ran {
		t.Errorf("%d of %d trials are listed, and resuming made it %d and gave %v, %v", listed, ran, b.trials, again, err)
	}
}

func TestSizeSaysWhatItCouldNotSettle(t *testing.T) {
	above := func(most int, rate float64, err error) func(*bench, *Sizing) {
		return func(b *bench, _ *Sizing) {
			b.rate = func(s *scenarios.Scenario) (float64, error) {
				if s.Batches[0].Secrets.Count > most {
					return rate, err
				}
				return 0, nil
			}
		}
	}
	for _, tc := range []struct {
		change func(*bench, *Sizing)
		is     error
		says   string
	}{
		{func(_ *bench, z *Sizing) { z.Limit = 0.1 }, ErrNoAnswer, "breaks even at 1"},
		{func(_ *bench, z *Sizing) { z.UpTo = 50 }, ErrNoAnswer, "still holds at 50"},
		{func(_ *bench, z *Sizing) { z.MaxTrials = 5 }, ErrNoAnswer, "after 5 trials"},
		{func(_ *bench, z *Sizing) { z.Budget = 1 }, ErrNoAnswer, "within the budget"},
		{above(30, 0, fmt.Errorf("%w: too little memory", ErrCannotRun)), ErrNoAnswer, "still holds at 30"},
		{above(0, -1, nil), ErrInvalidTrials, "the kubelet exited"},
		{func(_ *bench, z *Sizing) { z.Metric = "restarts" }, nil, "do not measure the p95 restarts"},
	} {
		b, z := &bench{t: t, rate: runs, ready: limited}, newSizing(t)
		tc.change(b, &z)
		got, err := b.lab(1).Size(t.Context(), z)
		if err == nil || !strings.Contains(err.Error(), tc.says) || tc.is != nil && !errors.Is(err, tc.is) || got != nil && got.Settled {
			t.Errorf("got %v, %v; want %v saying %q", got, err, tc.is, tc.says)
		}
	}
}

func TestPodsThatNeverStartBreakTheLimit(t *testing.T) {
	b := bench{t: t, rate: runs, ready: func(s *scenarios.Scenario, _ *rand.Rand) float64 {
		if s.Batches[0].Pods > 110 {
			return -1
		}
		return 2
	}}
	z := newSizing(t)
	z.Path = "batches.web.pods"
	if got, err := b.lab(1).Size(t.Context(), z); err != nil || *got.Holds > 110 || *got.Breaks <= 110 {
		t.Errorf("got %v, %v", got, err)
	}
}

func TestARangeAroundTheLimitNeitherHoldsNorBreaks(t *testing.T) {
	b := bench{t: t, rate: runs, ready: limited}
	lab := b.lab(1)
	lab.Run = func(ctx context.Context, name string, plan scenarios.Plan, rounds int) (*results.Run, error) {
		run, err := b.run(ctx, name, plan, rounds)
		for i := 0; err == nil && plan.Cases[0].Scenario.Batches[0].Secrets.Count > 30 && i < len(run.Trials); i++ {
			run.Trials[i].Pods[0].Ranges = map[string]results.Range{"ready": {Low: 5, High: 205}}
		}
		return run, err
	}
	got, err := lab.Size(t.Context(), newSizing(t))
	if !errors.Is(err, ErrNoAnswer) || *got.Holds > 30 || got.Breaks != nil ||
		!strings.Contains(got.String(), "either side") {
		t.Errorf("got %v, %v", got, err)
	}
}

func TestACountThatEqualsItsLimitHolds(t *testing.T) {
	for _, limit := range []float64{0, 200} {
		z := Sizing{Measure: Measure{Metric: "apiWatches"}, Limit: limit}
		if m := z.margins(tally{values: []stats.Range{stats.Exactly(limit), stats.Exactly(limit + 1)}}); m[0] >= 0 || m[1] <= 0 {
			t.Errorf("limit %v: margins %v", limit, m)
		}
	}
}
