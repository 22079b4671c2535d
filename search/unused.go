package search

import (
	"fmt"
	"slices"

	"github.com/podstall/podstall/harness/results"
	"github.com/podstall/podstall/scenarios"
)

// withoutUnused removes the steps and faults that took place in none of the trials. They
// are then trials of the smaller scenario too, so this cut needs none of its own.
func withoutUnused(s scenarios.Scenario, trials []*results.Trial) scenarios.Scenario {
	var unused []scenarios.Part
	check := func(path string, index int, kind results.OmissionKind, possible func(*results.Trial) bool) {
		used := func(t *results.Trial) bool {
			return !slices.Contains(t.Omissions, results.Omission{Kind: kind, Index: index}) || possible(t)
		}
		if len(trials) > 0 && !slices.ContainsFunc(trials, used) {
			unused = append(unused, scenarios.Part{Paths: []string{fmt.Sprintf("%s.%d", path, index)}})
		}
	}
	for i, step := range s.Steps {
		// A step that has not finished may have begun, and one that creates objects keeps them away until then.
		check("steps", i, results.StepNotRun, func(t *results.Trial) bool {
			return step.At.Seconds() <= t.Seconds || step.Do == scenarios.CreateObjects
		})
	}
	for i := range s.Faults {
		check("faults", i, results.FaultNotApplied, func(*results.Trial) bool { return false })
	}
	less := s.Without(unused)
	if plan, err := less.Plan(); err == nil && len(unused) > 0 {
		return plan.Cases[0].Scenario
	}
	return s
}
