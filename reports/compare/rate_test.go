package compare

import (
	"math"
	"strings"
	"testing"

	"github.com/podstall/podstall/harness/results"
	"github.com/podstall/podstall/scenarios"
)

func TestRateIntervals(t *testing.T) {
	for _, want := range []Rate{
		{0, 0, 0, 1}, {0, 10, 0, 0.2589}, {5, 10, 0.1871, 0.8129}, {2, 10, 0.0252, 0.5561},
		{10, 10, math.Pow(0.025, 0.1), 1}, {1, 20, 1 - math.Pow(0.975, 0.05), 0.2487},
	} {
		if got := newRate(want.Hits, want.Trials); !near(got.Low, want.Low, 1e-4) || !near(got.High, want.High, 1e-4) {
			t.Errorf("got %#v, want %#v", got, want)
		}
	}
	if got := newRate(0, 10).String(); !strings.Contains(got, "up to 26%") {
		t.Errorf("no hit in ten reads %q, which hides the rate that is still possible", got)
	}
}

func TestFisher(t *testing.T) {
	for _, c := range []struct {
		a, sizeA, b, sizeB int
		p                  float64
	}{{0, 4, 4, 4, 1.0 / 70}, {1, 4, 3, 4, 17.0 / 70}, {0, 10, 2, 10, 9.0 / 38}, {6, 6, 6, 6, 1}, {3, 5, 0, 5, 1}} {
		if got := fisher(c.a, c.sizeA, c.b, c.sizeB); !near(got, c.p, 1e-12) {
			t.Errorf("%+v: got %v", c, got)
		}
	}
}

func TestExpect(t *testing.T) {
	const reproduced, absent = scenarios.ExpectReproduced, scenarios.ExpectAbsent
	// A trial showed the symptom (y), did not (n), could not tell (?), was invalid (x) or is missing (space).
	for _, c := range []struct {
		expect, second scenarios.Expectation
		trials         [2]string
		want           Verdict
	}{
		{reproduced, reproduced, [2]string{"nn", "ny"}, Pass},
		{reproduced, reproduced, [2]string{"nn", "nn"}, Fail},
		{reproduced, reproduced, [2]string{"nn", "nx"}, Inconclusive},
		{absent, absent, [2]string{"nn", "nn"}, Pass},
		{absent, absent, [2]string{"xx", "ny"}, Fail},
		{absent, absent, [2]string{"nn", "n?"}, Inconclusive},
		{absent, absent, [2]string{"nn", "n "}, Inconclusive},
		{reproduced, absent, [2]string{"yn", "nn"}, Pass},
		{reproduced, absent, [2]string{"yy", "yn"}, Fail},
		{"", reproduced, [2]string{"yy", "nn"}, Fail},
	} {
		run := &results.Run{}
		run.Scenario = scenarios.Scenario{Trials: 2, Expect: c.expect}
		for i, expect := range []scenarios.Expectation{c.expect, c.second} {
			name := string(rune('a' + i))
			run.Variants = append(run.Variants, results.Variant{Name: name, Scenario: scenarios.Scenario{Expect: expect}})
			for round, mark := range strings.TrimSpace(c.trials[i]) {
				trial := results.Trial{Variant: name, Round: round + 1, Valid: mark != 'x'}
				if mark == 'y' || mark == 'n' {
					trial.Reproduced = new(mark == 'y')
				}
				run.Trials = append(run.Trials, trial)
			}
		}
		if got, ok := Expect(run); !ok || got.Verdict != c.want {
			t.Errorf("%+v: got %s: %s", c, got.Verdict, got)
		}
	}
	if _, ok := Expect(runOf(each(1))); ok {
		t.Error("a run without expect was judged")
	}
}
