package results

import (
	"cmp"
	"slices"

	"github.com/podstall/podstall/scenarios"
)

// migrate corrects what older releases stored as a trial's verdict. The files stay as they are.
func (r *Run) migrate() {
	for _, v := range r.Variants {
		for i := range r.Trials {
			if t := &r.Trials[i]; t.Variant == v.Name {
				t.boundCounts(v.Scenario.Symptom)
				t.fillDueTimes(v.Scenario.Steps)
				t.correctReproduced()
			}
		}
	}
}

// fillDueTimes pairs steps that were stored without a due time with the scenario's.
// They ran one by one, in order of time. When a batch was ready was not stored, so
// this works only if all of them count from the launch.
func (t *Trial) fillDueTimes(steps []scenarios.Step) {
	if len(t.Steps) == 0 || t.Steps[0].Due != nil {
		return
	}
	var planned []scenarios.Step
	for _, step := range steps {
		if step.AfterReady != "" {
			return
		}
		for range min(max(step.Times, 1), len(t.Steps)) {
			planned = append(planned, step)
			step.At += step.Every
		}
	}
	slices.SortStableFunc(planned, func(a, b scenarios.Step) int { return cmp.Compare(a.At, b.At) })
	for i := range min(len(t.Steps), len(planned)) {
		t.Steps[i].Due = new(planned[i].At.Seconds())
	}
}

func (t *Trial) correctReproduced() {
	if t.Reproduced != nil && t.Matched != nil && t.Matched.BeforeLaunch {
		t.Reproduced = new(false)
	}
	if t.Reproduced != nil && !*t.Reproduced && len(t.Unperformed()) > 0 {
		t.Reproduced = nil
	}
}
