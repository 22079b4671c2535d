package trial

import (
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/podstall/podstall/harness/internal/resultstest"
	"github.com/podstall/podstall/harness/results"
	"github.com/podstall/podstall/scenarios"
)

func TestOnlyATrialThatTookPlaceShowsAbsence(t *testing.T) {
	scenario := &scenarios.Scenario{Symptom: &scenarios.Symptom{NotReadyAfter: scenarios.Duration(5 * time.Second)}}
	kinds := rapid.SampledFrom([]results.OmissionKind{
		results.FaultNotApplied, results.OperatorFaultNotApplied, results.StepNotRun, results.StepFoundNothing,
	})
	rapid.Check(t, func(t *rapid.T) {
		ready := rapid.SampledFrom([]float64{1, 9}).Draw(t, "ready")
		delay := rapid.SampledFrom([]float64{0, 0.5, 9}).Draw(t, "the step's delay")
		trial := results.Trial{
			Valid: rapid.Bool().Draw(t, "valid"), Pods: []results.Pod{{Ready: &ready, ObservedFor: 20}},
			Steps: []results.Step{{Due: new(7.0), At: 7 + delay}},
		}
		whole, stepsRan := delay < 9, true
		for _, kind := range rapid.SliceOfN(kinds, 0, 2).Draw(t, "omissions") {
			trial.Omit(kind, 0)
			whole, stepsRan = false, stepsRan && kind != results.StepNotRun
		}
		want := "unknown"
		if trial.Valid && stepsRan && ready > 5 {
			want = "true"
		} else if trial.Valid && whole {
			want = "false"
		}
		err := Judge(scenario, &trial)
		if got := resultstest.Reproduced(trial); err != nil || got != want || (len(trial.Unperformed()) == 0) != whole {
			t.Fatalf("got %s, %v and %q; want %s", got, err, trial.Unperformed(), want)
		}
	})
}
