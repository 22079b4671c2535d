package search

import (
	"context"
	"errors"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/podstall/podstall/internal/quantity"

	"github.com/podstall/podstall/harness/results"
	"github.com/podstall/podstall/internal/stats"
	"github.com/podstall/podstall/reports/render"
	"github.com/podstall/podstall/scenarios"
)

func runs(*scenarios.Scenario) (float64, error) { return 0, nil }

func newQuery(t *testing.T) CapacityQuery {
	return CapacityQuery{Cases: casesOf(t, "batches: [{name: web}]"), Path: "batches.web.secrets.count", Gate: limitOn("ready", "20s")}
}

func limitOn(metric quantity.Name, limit string) scenarios.Gate {
	return scenarios.Gate{Metric: metric, Stat: "p95", Max: scenarios.Amount(limit)}
}

// textOf returns an answer as a terminal shows it, with single spaces.
func textOf(t *testing.T, answer interface{ Document() render.Document }) string {
	var text strings.Builder
	if err := render.Text(&text, answer.Document()); err != nil {
		t.Fatal(err)
	}
	return strings.Join(strings.Fields(text.String()), " ")
}

// limited takes a second for every five secrets, so that 97 keep a limit of 20 s.
func limited(s *scenarios.Scenario, random *rand.Rand) float64 {
	return 0.5 + float64(s.Batches[0].Secrets.Count)/5 + 0.1*random.Float64()
}

func TestCapacityResumesWithoutLosingOrRepeatingATrial(t *testing.T) {
	b := bench{t: t, rate: runs, ready: limited, interruptAt: 7}
	if _, err := b.lab(1).Capacity(t.Context(), newQuery(t)); !errors.Is(err, context.Canceled) {
		t.Fatal(err)
	}
	b.interruptAt = 0
	got, err := b.lab(2).Capacity(t.Context(), newQuery(t))
	if err != nil || !got.Settled || *got.Holds > 97 || *got.Breaks <= 97 || !near(*got.Holds, *got.Breaks) || !strings.Contains(textOf(t, got), "Where it breaks, the cause is") {
		t.Fatalf("got %v, %v", got, err)
	}
	listed, ran := 0, b.trials
	for _, load := range got.Tried {
		listed += load.Valid
	}
	if again, err := b.lab(1).Capacity(t.Context(), newQuery(t)); err != nil || textOf(t, again) != textOf(t, got) || listed != ran || b.trials != ran {
		t.Errorf("%d of %d trials are listed, and resuming made it %d and gave %v, %v", listed, ran, b.trials, again, err)
	}
}

func TestCapacitySaysWhatItCouldNotSettle(t *testing.T) {
	above := func(most int, rate float64, err error) func(*bench, *CapacityQuery) {
		return func(b *bench, _ *CapacityQuery) {
			b.rate = func(s *scenarios.Scenario) (float64, error) {
				if s.Batches[0].Secrets.Count > most {
					return rate, err
				}
				return 0, nil
			}
		}
	}
	for _, tc := range []struct {
		change func(*bench, *CapacityQuery)
		is     error
		says   string
	}{
		{func(_ *bench, z *CapacityQuery) { z.Gate = limitOn("ready", "100ms") }, ErrNoAnswer, "breaks even at 1"},
		{func(_ *bench, z *CapacityQuery) { z.UpTo = 50 }, ErrNoAnswer, "still holds at 50"},
		{func(b *bench, _ *CapacityQuery) { b.limits.MaxTrials = 5 }, ErrNoAnswer, "after 5 trials"},
		{func(b *bench, _ *CapacityQuery) { b.limits.Budget = 1 }, ErrNoAnswer, "within the budget"},
		{above(30, 0, errors.New("too little memory")), ErrNoAnswer, "still holds at 30"},
		{above(0, -1, nil), errInvalidTrials, "the kubelet exited"},
		{func(_ *bench, z *CapacityQuery) { z.Gate = limitOn("restarts", "20") }, nil, "do not measure the p95 restarts"},
	} {
		b, z := &bench{t: t, rate: runs, ready: limited}, newQuery(t)
		tc.change(b, &z)
		got, err := b.lab(1).Capacity(t.Context(), z)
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
	z := newQuery(t)
	z.Path = "batches.web.pods"
	if got, err := b.lab(1).Capacity(t.Context(), z); err != nil || *got.Holds > 110 || *got.Breaks <= 110 {
		t.Errorf("got %v, %v", got, err)
	}
}

func TestARangeAroundTheLimitNeitherHoldsNorBreaks(t *testing.T) {
	b := bench{t: t, rate: runs, ready: limited, alter: func(s *scenarios.Scenario, trial *results.Trial) {
		if s.Batches[0].Secrets.Count > 30 {
			trial.Pods[0].Ranges = map[string]results.Range{"ready": {Low: 5, High: 205}}
		}
	}}
	got, err := b.lab(1).Capacity(t.Context(), newQuery(t))
	if !errors.Is(err, ErrNoAnswer) || *got.Holds > 30 || got.Breaks != nil ||
		!strings.Contains(textOf(t, got), "either side") {
		t.Errorf("got %v, %v", got, err)
	}
}

func TestACountThatEqualsItsLimitHolds(t *testing.T) {
	for _, limit := range []float64{0, 200} {
		z := sizing{Measure: Measure{Metric: "apiWatches"}, Limit: limit}
		if m := z.margins(tally{values: []stats.Range{stats.Exactly(limit), stats.Exactly(limit + 1)}}); m[0] >= 0 || m[1] <= 0 {
			t.Errorf("limit %v: margins %v", limit, m)
		}
	}
}

func TestCapacitySaysThatItsCeilingHolds(t *testing.T) {
	for upTo := 1; upTo <= 60; upTo++ {
		for _, parallel := range []int{1, 3} {
			b, z := &bench{t: t, rate: runs, ready: limited}, newQuery(t)
			z.UpTo = upTo
			got, err := b.lab(parallel).Capacity(t.Context(), z)
			if text := textOf(t, got); !errors.Is(err, ErrNoAnswer) || *got.Holds != upTo || !strings.HasPrefix(text, "HOLDS:") {
				t.Errorf("up to %d: got %s, %v", upTo, text, err)
			}
		}
	}
}

func TestCapacityTriesItsCeilingAsSoonAsItMay(t *testing.T) {
	b, z := &bench{t: t, rate: runs, ready: limited, limits: Limits{MaxTrials: 4}}, newQuery(t)
	z.UpTo = 8
	if got, _ := b.lab(1).Capacity(t.Context(), z); *got.Holds != 8 || b.stored("8") != 2 {
		t.Errorf("got %s", textOf(t, got))
	}
}
