package reports

import (
	"fmt"
	"math"

	"github.com/podstall/podstall/harness/results"
	"github.com/podstall/podstall/reports/compare"
	"github.com/podstall/podstall/scenarios"
)

// deletionsTable says how long the pods that were deleted took to go.
func (v *view) deletionsTable() table {
	t := table{Head: []string{"Variant", "Deleted pods gone", "Time to go p50", "max"}}
	for _, vr := range v.variants {
		var times []compare.Range
		for _, tr := range vr.valid {
			for i := range tr.Pods {
				if tr.Pods[i].Terminating != nil {
					times = append(times, deletionTime(tr, &tr.Pods[i]))
				}
			}
		}
		if d := compare.NewDistribution(times); d.Len() > 0 {
			t.add(vr.Name, fraction(len(d.Finished()), d.Len()), stat(d, scenarios.StatP50), stat(d, scenarios.StatMax))
		}
	}
	return t
}

func deletionTime(t *trial, p *results.Pod) compare.Range {
	return elapsed(*p.Terminating, p.Deleted, t.Seconds-p.Created)
}

// gatesTable says when each readiness gate turned true.
func (v *view) gatesTable() table {
	t := table{Head: []string{"Variant", "Readiness gate", "Opened", "p50", "max"}}
	for _, vr := range v.variants {
		var types []string
		times := map[string][]compare.Range{}
		for _, tr := range vr.valid {
			for i := range tr.Pods {
				for _, g := range tr.Pods[i].Gates {
					if times[g.Type] == nil {
						types = append(types, g.Type)
					}
					times[g.Type] = append(times[g.Type], elapsed(0, g.Opened, tr.Pods[i].ObservedFor))
				}
			}
		}
		for _, name := range types {
			d := compare.NewDistribution(times[name])
			t.add(vr.Name, name, fraction(len(d.Finished()), d.Len()), stat(d, scenarios.StatP50), stat(d, scenarios.StatMax))
		}
	}
	return t
}

// locksTable sums up the operator's locks over the valid trials.
func (v *view) locksTable() table {
	t := table{Head: []string{"Variant", "Lock holds", "Longest hold", "Lock waits", "Longest wait", "Retries", "Overlaps"}}
	for _, vr := range v.variants {
		var holds, waits []compare.Range
		retries, overlaps, recorded := 0, 0, false
		for _, tr := range vr.valid {
			if tr.Operator == nil {
				continue
			}
			recorded, overlaps = true, overlaps+tr.Operator.Overlaps
			for _, h := range tr.Operator.Holds {
				holds = append(holds, elapsed(h.From, h.To, tr.Seconds))
			}
			for _, w := range tr.Operator.Waits {
				waits, retries = append(waits, elapsed(w.From, w.To, tr.Seconds)), retries+w.Retries
			}
		}
		if recorded {
			t.add(vr.Name, fmt.Sprint(len(holds)), stat(compare.NewDistribution(holds), scenarios.StatMax),
				fmt.Sprint(len(waits)), stat(compare.NewDistribution(waits), scenarios.StatMax), fmt.Sprint(retries), fmt.Sprint(overlaps))
		}
	}
	return t
}

// elapsed is the length of something that may not have ended when the watch did.
func elapsed(from float64, to *float64, watched float64) compare.Range {
	if to == nil {
		return compare.Range{Low: max(0, watched-from), High: math.Inf(1)}
	}
	return compare.Range{Low: *to - from, High: *to - from}
}
