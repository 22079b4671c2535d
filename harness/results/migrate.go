package results

import (
	"math"

	"github.com/podstall/podstall/internal/quantity"
	"github.com/podstall/podstall/scenarios"
)

// boundCounts marks the counts that an outage left in doubt, in a trial that was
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
