package compare

import (
	"strings"
	"testing"

	"github.com/podstall/podstall/harness/results"
	"github.com/podstall/podstall/scenarios"
)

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
				trial := results.Trial{Variant: name, Round: round + 1, Valid: mark != 'x', Pods: make([]results.Pod, 1)}
				if mark == 'y' || mark == 'n' {
					trial.Reproduced = new(mark == 'y')
				}
				run.Trials = append(run.Trials, trial)
			}
		}
		if got := FromRun(run).Expect(); got == nil || got.Verdict != c.want {
			t.Errorf("%+v: got %v", c, got)
		}
	}
	if FromRun(runOf(each(1))).Expect() != nil {
		t.Error("a run without expect was judged")
	}
}
