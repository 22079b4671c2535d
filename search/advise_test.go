package search

import (
	"context"
	"encoding/json"
	"errors"
	"math"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/podstall/podstall/reports/diagnose/finding"

	"github.com/podstall/podstall/reports/compare"
	"github.com/podstall/podstall/scenarios"
)

// Each remedy of these tests sets a number of nodes, which stands for its effect.
func nodeRemedies(nodes map[string]string, names ...string) (remedies []finding.Remedy) {
	for _, name := range names {
		set := map[string]json.RawMessage{"cluster.nodes": json.RawMessage(nodes[name])}
		remedies = append(remedies, finding.Remedy{Name: name, Who: "node", Set: set})
	}
	return remedies
}

func (b *bench) advise(parallel int) (*Advice, error) {
	return b.lab(parallel).Advise(b.t.Context(), casesOf(b.t, "batches: [{name: web}]"), compare.DefaultGate())
}

func byNodes(noise float64, seconds ...float64) func(*scenarios.Scenario, *rand.Rand) float64 {
	return func(s *scenarios.Scenario, random *rand.Rand) float64 {
		return seconds[s.Cluster.Nodes-1] * math.Exp(noise*random.NormFloat64())
	}
}

func mixedRemedies(t *testing.T) *bench {
	nodes := map[string]string{"same": "1", "useless": "2", "fair": "3", "best": "4", "harmful": "5", "invalid": "-1"}
	remedies := nodeRemedies(nodes, "same", "useless", "fair", "best", "harmful", "invalid")
	return &bench{t: t, rate: runs, ready: byNodes(0.03, 20, 20, 10, 2, -1), remedies: remedies}
}

func TestAdviseRanksConfirmsAndResumes(t *testing.T) {
	b := mixedRemedies(t)
	b.interruptAt = 9
	if _, err := b.advise(1); !errors.Is(err, context.Canceled) {
		t.Fatal(err)
	}
	b.interruptAt = 0
	got, err := b.advise(3)
	if err != nil || len(got.Remedies) != 2 || len(got.Dropped) != 3 {
		t.Fatalf("got %v, %v", got, err)
	}
	best, fair := got.Remedies[0], got.Remedies[1]
	if best.Name != "best" || !best.Confirmed || !(*best.Low < 0.1 && 0.1 < *best.High) || fair.Name != "fair" || fair.Confirmed {
		t.Errorf("got %v", got)
	}
	// The harmful get one trial, the useless two, and all others the four that an interval needs.
	for name, want := range map[string]int{"unchanged": 4, "unchanged-fresh": 4, "with-best": 4, "with-best-fresh": 4, "with-fair": 4, "with-useless": 2, "with-harmful": 1, "with-same": 0} {
		if n := b.stored(name); n != want {
			t.Errorf("%s has %d trials, want %d", name, n, want)
		}
	}
	for _, want := range []string{"--set cluster.nodes=4", "saved less than a tenth", "pods did not finish", "does not fit"} {
		if !strings.Contains(textOf(t, got), want) {
			t.Errorf("no %q in:\n%s", want, textOf(t, got))
		}
	}
}

func TestAdviseKeepsTheBestWhenTimeIsShort(t *testing.T) {
	b := mixedRemedies(t)
	b.limits.Budget = 10 * time.Minute // Each trial claims a minute.
	got, err := b.advise(1)
	if err != nil || len(got.Remedies) != 1 || got.Remedies[0].Name != "best" || b.stored("with-fair") != 1 {
		t.Errorf("got %v, %v", got, err)
	}
	b.limits.Budget = 1
	if _, err := b.advise(1); !errors.Is(err, ErrNoAnswer) {
		t.Errorf("with no time: %v", err)
	}
}

// Of five remedies that do nothing, the best by chance must seldom be advised.
func TestAdviseIsRightUnderNoise(t *testing.T) {
	const searches = 100
	remedies := nodeRemedies(map[string]string{"a": "2", "b": "3", "c": "4", "d": "5", "e": "6"}, "a", "b", "c", "d", "e")
	for _, tc := range []struct {
		last        float64
		least, most int
	}{{20, 0, 3}, {10, 95, searches}} {
		advised := 0
		for seed := range searches {
			draw := byNodes(0.15, 20, 20, 20, 20, 20, tc.last)
			b := bench{t: t, rate: runs, remedies: remedies, ready: func(s *scenarios.Scenario, random *rand.Rand) float64 {
				return draw(s, rand.New(rand.NewPCG(random.Uint64(), uint64(seed))))
			}}
			got, err := b.advise(1)
			if err != nil || len(got.Remedies) == 0 && !strings.Contains(strings.ToLower(textOf(t, got)), "nothing helps") {
				t.Fatalf("got %v, %v", got, err)
			}
			if len(got.Remedies) > 0 && (tc.last == 20 || got.Remedies[0].Name == "e") {
				advised++
			}
		}
		t.Logf("%v s against 20 s: advised in %d of %d", tc.last, advised, searches)
		if advised < tc.least || advised > tc.most {
			t.Errorf("%+v: advised in %d of %d", tc, advised, searches)
		}
	}
}

func TestAStarIsEveryBatchThatHasTheObject(t *testing.T) {
	s := casesOf(t, "batches: [{name: web, secrets: {count: 3}}, {name: db}]")[0].Scenario
	remedy, changed, err := apply(finding.Remedy{Set: map[string]json.RawMessage{"batches.*.secrets.mount": json.RawMessage(`"projected"`)}}, s)
	if err != nil || (Outcome{Remedy: remedy}).flags() != `--set 'batches.web.secrets.mount="projected"'` || changed.Batches[0].Secrets.Mount != "projected" {
		t.Errorf("got %q, %+v, %v", (Outcome{Remedy: remedy}).flags(), changed.Batches, err)
	}
}

func TestAdviseGivesTheRemediesThatItCannotTry(t *testing.T) {
	for cause, want := range map[string]struct {
		label  string
		trials int
	}{"probe-slow": {"CHANGE THE PROBES:", 1}, "probes": {"CHANGE THE PROBES:", 1}, "image-pull": {"NOT TESTED:", 2}} {
		remedy := finding.Remedy{Name: "by-hand", For: cause, Do: "Do this.", Limit: "Mind that."}
		b := &bench{t: t, rate: runs, ready: byNodes(0, 30), remedies: []finding.Remedy{remedy}}
		got, err := b.advise(1)
		if err != nil {
			t.Fatal(err)
		}
		text := textOf(t, got)
		if !strings.HasPrefix(text, want.label) || strings.Count(text, "Do this. Mind that.") != 1 || b.trials != want.trials {
			t.Errorf("%s: after %d trials: %s", cause, b.trials, text)
		}
	}
}
