package results

import (
	"cmp"
	"math"
	"slices"

	"github.com/podstall/podstall/internal/quantity"
	"github.com/podstall/podstall/scenarios"
)

// migrate corrects what older releases stored. The files stay as they are.
func (t *Trial) migrate(s *scenarios.Scenario) {
	t.boundCounts(s.Symptom)
	t.fillDueTimes(s.Steps)
	if t.Reproduced != nil && t.Matched != nil && t.Matched.BeforeLaunch {
		t.Reproduced = new(false)
	}
	if t.Reproduced != nil && !*t.Reproduced && len(t.Unperformed()) > 0 {
		t.Reproduced = nil
	}
}

// boundCounts marks the counts that an outage made uncertain, in a trial that was
// stored before pods had MoreFlips and MoreRestarts. The watch was on the first API server.
func (t *Trial) boundCounts(symptom *scenarios.Symptom) {
	if t.CountsBounded {
		return
	}
	doubtful := map[quantity.Name]bool{}
	for _, o := range t.Outages {
		for i := range t.Pods {
			p := &t.Pods[i]
			if o.Component != ComponentAPIServer || o.From > p.Created+p.ObservedFor {
				continue
			}
			// A pod that was first seen just after an outage may have been created in it.
			if _, hidden := p.Ranges[string(quantity.Admitted)]; o.To != nil && *o.To < p.Created && !hidden {
				continue
			}
			// A pod keeps its own count of restarts, for as long as it can be read.
			p.MoreFlips, p.MoreRestarts = true, p.MoreRestarts || o.To == nil || p.Terminating != nil
			if symptom != nil && (symptom.Batch == "" || symptom.Batch == p.Batch) {
				doubtful[quantity.ReadyFlips] = true
				doubtful[quantity.Restarts] = doubtful[quantity.Restarts] || p.MoreRestarts
			}
		}
	}
	if t.Reproduced == nil || symptom == nil || !doubtful[symptom.Metric] {
		return
	}
	// A lower bound can prove only that a count was above a limit.
	if _, below := symptom.Bounds(); !*t.Reproduced || !math.IsInf(below, 1) {
		t.Reproduced = nil
	}
}

// fillDueTimes pairs steps that were stored without a due time with the scenario's steps.
// They ran one by one, in order of time. The time at which a batch became ready was not
// stored, so this works only if all steps count from the launch.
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
