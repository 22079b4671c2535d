package reports

import (
	"fmt"

	"github.com/podstall/podstall/internal/lists"
	"github.com/podstall/podstall/internal/stats"
	"github.com/podstall/podstall/reports/render"
)

func (v *view) operator() blocks { return blocks{v.gatesTable(), v.locksTable()} }

// gatesTable says when each readiness gate turned true.
func (v *view) gatesTable() render.Table {
	t := newTable("Variant", "Readiness gate", "Opened", "p50", "max")
	for _, vr := range v.variants {
		var types []string
		times := map[string][]stats.Range{}
		for _, p := range podsOf(vr.valid...) {
			for _, g := range p.Gates {
				types = append(types, g.Type)
				times[g.Type] = append(times[g.Type], elapsed(0, g.Opened, p.ObservedFor))
			}
		}
		for _, name := range lists.Unique(types) {
			t.Add(append([]string{vr.Name, name},
				summary(stats.NewDistribution(times[name]), stats.P50, stats.Max)...)...)
		}
	}
	return t
}

// locksTable sums up the operator's locks over the valid trials.
func (v *view) locksTable() render.Table {
	t := newTable("Variant", "Lock holds", "Longest hold", "Lock waits", "Longest wait", "Retries", "Overlaps")
	for _, vr := range v.variants {
		var holds, waits []stats.Range
		retries, overlaps := 0, 0
		recorded := lists.Filter(vr.valid, func(tr *trial) bool { return tr.Operator != nil })
		for _, tr := range recorded {
			overlaps += tr.Operator.Overlaps
			for _, h := range tr.Operator.Holds {
				holds = append(holds, elapsed(h.From, h.To, tr.Seconds))
			}
			for _, w := range tr.Operator.Waits {
				waits, retries = append(waits, elapsed(w.From, w.To, tr.Seconds)), retries+w.Retries
			}
		}
		if len(recorded) > 0 {
			t.Add(vr.Name, fmt.Sprint(len(holds)), stat(stats.NewDistribution(holds), stats.Max),
				fmt.Sprint(len(waits)), stat(stats.NewDistribution(waits), stats.Max),
				fmt.Sprint(retries), fmt.Sprint(overlaps))
		}
	}
	return t
}

// elapsed is the length of something that may not have ended when the watch did.
func elapsed(from float64, to *float64, watched float64) stats.Range {
	if to == nil {
		return stats.AtLeast(max(0, watched-from))
	}
	return stats.Exactly(*to - from)
}
