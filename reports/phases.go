package reports

import (
	"fmt"
	"slices"

	"github.com/podstall/podstall/harness/results"
	"github.com/podstall/podstall/internal/lists"
	"github.com/podstall/podstall/reports/diagnose/phase"
	"github.com/podstall/podstall/reports/render"
)

// splitWaits finds the phases of each valid trial's pods.
func (v *view) splitWaits() {
	v.phased.Do(func() {
		lists.InParallel(v.valid, func(t *trial) {
			var err error
			// The notes report evidence that cannot be read. The waits are still worth drawing.
			if t.spans, err = t.split(); err != nil {
				t.spans = lists.Map(t.Pods, func(p results.Pod) []phase.Span {
					return []phase.Span{{Phase: phase.Unattributed, To: elapsed(0, p.Ready, p.ObservedFor).Low}}
				})
			}
		})
	})
}

// phaseTimes gives the seconds that each pod spent in each phase that any did.
func (t *trial) phaseTimes() map[phase.Phase][]float64 {
	times := map[phase.Phase][]float64{}
	for i, spans := range t.spans {
		for _, s := range spans {
			pods := times[s.Phase]
			if pods == nil {
				pods = make([]float64, len(t.spans))
				times[s.Phase] = pods
			}
			pods[i] = rounded(pods[i] + s.To - s.From)
		}
	}
	return times
}

func (v *view) allPhases() blocks { return v.phases(0) }

func (v *view) mainPhases() blocks { return v.phases(0.05) }

// phases gives each phase's share of all the time that pods were seen to wait,
// and what that comes to for one pod. A phase must exceed the least share in some variant.
func (v *view) phases(leastShare float64) blocks {
	v.splitWaits()
	type tally struct {
		byPhase map[phase.Phase]float64
		whole   float64
		pods    int
	}
	tallies := lists.Map(v.variants, func(vr *variant) tally {
		sum := tally{byPhase: map[phase.Phase]float64{}}
		for _, t := range vr.valid {
			for i := range t.shownPods {
				sum.pods++
				for _, s := range t.spans[i] {
					sum.byPhase[s.Phase] += s.To - s.From
					sum.whole += s.To - s.From
				}
			}
		}
		return sum
	})
	table := render.Table{Head: append([]string{"Phase, for the mean pod"}, v.variantNames()...)}
	for _, p := range phase.All() {
		if slices.ContainsFunc(tallies, func(t tally) bool { return t.byPhase[p] > leastShare*t.whole }) {
			table.Add(append([]string{string(p)}, lists.Map(tallies, func(t tally) string {
				if t.whole == 0 {
					return none
				}
				return fmt.Sprintf("%s (%.0f%%)", seconds(t.byPhase[p]/float64(t.pods)), 100*t.byPhase[p]/t.whole)
			})...)...)
		}
	}
	return blocks{narrow(table)}
}
