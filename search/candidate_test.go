package search

import (
	"context"
	"testing"

	"github.com/podstall/podstall/harness"
	"github.com/podstall/podstall/harness/results"
	"github.com/podstall/podstall/scenarios"
)

func TestATrialThatDidNotTakePlaceIsNotClean(t *testing.T) {
	for _, test := range []struct {
		omitted        results.OmissionKind
		mayAvoidFaults bool
		clean          int
	}{
		{results.FaultNotApplied, false, 0}, {results.FaultNotApplied, true, 1},
		{results.OperatorFaultNotApplied, true, 1}, {results.StepFoundNothing, true, 0},
	} {
		trial := results.Trial{Valid: true, Pods: []results.Pod{{Started: new(1.0), Ready: new(1.0)}}}
		trial.Omit(test.omitted, 0)
		lab := Lab{mayAvoidFaults: test.mayAvoidFaults}
		lab.run = func(context.Context, *scenarios.Plan, harness.Options) (*results.Run, error) {
			return &results.Run{Trials: []results.Trial{trial}}, nil
		}
		for name, ask := range map[string]oracle{
			"symptom": lab.watchSymptom("a", scenarios.Case{}, nil),
			"measure": lab.watchMeasure("a", scenarios.Scenario{}, Measure{Metric: "ready", Stat: "max"}),
		} {
			var got tally
			if err := ask(t.Context(), &got, 1); err != nil || got.clean != test.clean || got.invalid != 1-test.clean {
				t.Errorf("%s, %+v: got %+v, %v", name, test, got, err)
			}
		}
	}
}
