package search

import (
	"context"
	"errors"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/podstall/podstall/reports/diagnose/finding"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/podstall/podstall/harness/results"
	"github.com/podstall/podstall/scenarios"
)

const crowded = `
cluster: {nodes: 3}
batches:
  - {name: setup, pods: 2, after: 5s, configMaps: {count: 2}}
  - name: drivers
    pods: 8
    namespaces: 8
    afterReady: setup
    secrets: {count: 4, mount: env, also: [{count: 40, sharing: batch}]}
    configMaps: {count: 3}
    pullSecrets: {count: 1}
    pvcs: {count: 3}
  - {name: db, pods: 3}
  - {name: other-db, pods: 3}
operator: {manages: [db, other-db]}
steps: [{afterReady: db, do: delete-pods, batch: db, pods: [1]}]
matrix: {cluster.kubernetes: [1.20.3, 1.21.2]}
symptom: {notReadyAfter: 4m, batch: drivers}
`

// sharedSecrets is a bug of 1.21 that needs 25 shared secrets.
func sharedSecrets(s *scenarios.Scenario) (float64, error) {
	for _, b := range s.Batches {
		for _, group := range b.Secrets.Groups() {
			if group.Sharing == scenarios.SharingBatch && group.Count >= 25 {
				return badIn121(1)(s)
			}
		}
	}
	return 0, nil
}

func TestShrinkCutsAllThatTheBugDoesNotNeed(t *testing.T) {
	b := bench{t: t, rate: sharedSecrets}
	got, err := b.lab(2).Shrink(t.Context(), casesOf(t, crowded))
	if err != nil {
		t.Fatal(err)
	}
	text, err := got.Scenario.YAML()
	if err != nil {
		t.Fatal(err)
	}
	plan, err := scenarios.Parse("small.yaml", text)
	if err != nil {
		t.Fatalf("%v\n%s", err, text)
	}
	small := plan.Cases[0].Scenario
	want := casesOf(t, "batches: [{name: drivers, after: 5s, secrets: {count: 25, sharing: batch}}]")[0].Scenario.Batches[0]
	if diff := cmp.Diff(want, small.Batches[0]); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
	// The operator needs one batch to manage.
	if len(plan.Cases) != 1 || len(small.Batches) != 2 || small.Cluster.Nodes != 1 || small.Cluster.Kubernetes != "1.21.2" {
		t.Errorf("got:\n%s", text)
	}
	if !got.Minimal || got.Shown != confirmHits || small.Expect != scenarios.ExpectReproduced {
		t.Errorf("got %vwith expect: %s", got, small.Expect)
	}
}

func TestShrinkKeepsTheCause(t *testing.T) {
	b := bench{t: t, rate: func(*scenarios.Scenario) (float64, error) { return 1, nil }}
	b.cause = func(t *results.Trial) finding.Cause {
		if len(t.Pods) < 7 {
			return "throttling"
		}
		return "relist"
	}
	got, err := b.lab(1).Shrink(t.Context(), casesOf(t, "batches: [{name: a, pods: 30}]\nsymptom: {notReadyAfter: 1m}"))
	const want = "Shrunk from 30 pods to 7 pods.\nConfirmed in 3 of 3 fresh trials, with the cause relist.\nNo single count can be lowered further.\n"
	if err != nil || got.String() != want {
		t.Errorf("got %v, %v; want %s", got, err, want)
	}
}

func TestShrinkWarnsWhenThereIsNoCauseToKeep(t *testing.T) {
	b := bench{t: t, rate: badIn121(1)}
	b.cause = func(*results.Trial) finding.Cause { return "" }
	got, err := b.lab(1).Shrink(t.Context(), casesOf(t, stall))
	if err != nil || !strings.Contains(got.String(), "Warning: no cause was found") {
		t.Errorf("got %v, %v", got, err)
	}
}

func TestShrinkResumesWithoutRepeatingATrial(t *testing.T) {
	q := casesOf(t, stall)
	rate := func(s *scenarios.Scenario) (float64, error) {
		if s.Counts().Secrets < 280 {
			return 0, nil
		}
		return badIn121(0.6)(s)
	}
	whole := bench{t: t, rate: rate}
	want, err := whole.lab(2).Shrink(t.Context(), q)
	if err != nil {
		t.Fatal(err)
	}
	for _, at := range []int{1, whole.trials / 2, whole.trials - 1} {
		b := bench{t: t, rate: rate, interruptAt: at}
		if _, err := b.lab(2).Shrink(t.Context(), q); !errors.Is(err, context.Canceled) {
			t.Fatalf("interrupted at trial %d: got %v", at, err)
		}
		b.interruptAt = 0
		got, err := b.lab(2).Shrink(t.Context(), q)
		if diff := cmp.Diff(want, got); err != nil || diff != "" || b.trials != whole.trials {
			t.Errorf("resumed at trial %d: %v, %d trials for %d (-want +got):\n%s", at, err, b.trials, whole.trials, diff)
		}
	}
}

func TestShrinkWithoutTimeOnlyConfirms(t *testing.T) {
	b := bench{t: t, rate: badIn121(1)}
	b.limits.Budget = 3 * time.Minute
	got, err := b.lab(1).Shrink(t.Context(), casesOf(t, stall))
	if err != nil || got.Minimal || got.Scenario.Counts() != got.Original.Counts() || b.trials != 2+confirmHits {
		t.Errorf("got %v, %v after %d trials", got, err, b.trials)
	}
}

func TestShrinkRefusals(t *testing.T) {
	for _, tc := range []struct {
		scenario string
		rate     float64
		is       error
		says     string
	}{
		{stall, 0, ErrNoAnswer, "nothing to shrink"},
		{stall, -1, errInvalidTrials, "the kubelet exited"},
		{"batches: [{name: a}]", 1, nil, "no symptom"},
	} {
		b := bench{t: t, rate: badIn121(tc.rate)}
		_, err := b.lab(1).Shrink(t.Context(), casesOf(t, tc.scenario))
		if err == nil || !strings.Contains(err.Error(), tc.says) || tc.is != nil && !errors.Is(err, tc.is) {
			t.Errorf("got %v, want %v saying %q", err, tc.is, tc.says)
		}
	}
}

func TestEveryCutIsValidAndSmaller(t *testing.T) {
	original := casesOf(t, crowded)[0].Scenario
	rapid.Check(t, func(t *rapid.T) {
		f, p := newFamily(original, original.Parts())
		for range 6 {
			i := rapid.IntRange(0, len(p)-1).Draw(t, "count")
			next := f.with(p, i, rapid.IntRange(f.floor(p, i), p[i]).Draw(t, "value"))
			s := f.scenario(next)
			if _, err := s.Plan(); err != nil {
				t.Fatalf("%v: %v", next, err)
			}
			if !p.covers(next) || !slices.Equal(p, next) && f.size(next) >= f.size(p) {
				t.Fatalf("%v is not smaller than %v", next, p)
			}
			p = next
		}
	})
	if diff := cmp.Diff(casesOf(t, crowded)[0].Scenario, original); diff != "" {
		t.Errorf("the original was changed:\n%s", diff)
	}
}
