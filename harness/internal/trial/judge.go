package trial

import (
	"slices"

	"github.com/podstall/podstall/harness/internal/cluster"
	"github.com/podstall/podstall/harness/internal/symptom"
	"github.com/podstall/podstall/harness/results"
	"github.com/podstall/podstall/scenarios"
)

// Judge adds what can be told only once the cluster has handed over its logs:
// how a component crashed, or whether the symptom showed.
func Judge(scenario *scenarios.Scenario, t *results.Trial) (err error) {
	t.Reproduced, t.Matched = nil, nil
	if !t.Valid {
		t.Crash, err = symptom.CrashOf(t)
		return err
	}
	// A stall that kept the steps from running is not the one that they provoke.
	if scenario.Symptom == nil || t.Omitted(results.StepNotRun) {
		return nil
	}
	return symptom.Judge(scenario.Symptom, t)
}

// recordUnappliedFaults adds the faults that have applied to no call to the trial's omissions.
func (r *run) recordUnappliedFaults() {
	if injector, ok := r.Cluster.(cluster.Injector); ok {
		unmet := injector.Unmet()
		for i, f := range r.Scenario.Faults {
			if f.HasEffect() && !f.Avoidable && slices.Contains(unmet, i) {
				r.result.Omit(results.FaultNotApplied, i)
			}
		}
	}
	if r.operator != nil && r.Scenario.Operator.Fault.Kind != scenarios.FaultNone && !r.operator.FaultApplied() {
		r.result.Omit(results.OperatorFaultNotApplied, 0)
	}
}
