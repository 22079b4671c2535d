package measure

import (
	"cmp"
	"path"

	"github.com/podstall/podstall/internal/stats"
)

func propagation(s Observations) (values []Value, _ error) {
	for _, change := range s.Trial.Changes {
		for _, d := range change.Deliveries {
			if d.Never != "" {
				continue
			}
			v := stats.AtLeast(d.ObservedFor)
			if d.After != nil {
				v = stats.Range{Low: *cmp.Or(d.Earliest, d.After), High: *d.After}
			}
			values = append(values, Value{Range: v, Batch: d.Batch, Of: d.Pod})
		}
	}
	return values, nil
}

// recovery gives a step that restarted several processes the time of the slowest.
func recovery(s Observations) (values []Value, _ error) {
	for i, o := range s.Trial.Outages {
		v := stats.AtLeast(max(0, s.Trial.Seconds-o.From))
		if o.To != nil {
			v = stats.Exactly(*o.To - o.From)
		}
		if i == 0 || o.From != s.Trial.Outages[i-1].From {
			values = append(values, Value{Range: v, Of: path.Join(o.Machine, o.Component)})
			continue
		}
		step := &values[len(values)-1]
		step.Low, step.High, step.Of = max(step.Low, v.Low), max(step.High, v.High), o.Component
	}
	return values, nil
}
