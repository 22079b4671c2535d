package measure

import (
	"cmp"
	"path"
)

func propagation(s Observations) (values []Value, _ error) {
	for _, change := range s.Trial.Changes {
		for _, d := range change.Deliveries {
			if d.Never != "" {
				continue
			}
			v := atLeast(d.ObservedFor)
			if d.After != nil {
				v = between(*cmp.Or(d.Earliest, d.After), *d.After)
			}
			v.Batch, v.Of = d.Batch, d.Pod
			values = append(values, v)
		}
	}
	return values, nil
}

// recovery gives a step that restarted several processes the time of the slowest.
func recovery(s Observations) (values []Value, _ error) {
	for i, o := range s.Trial.Outages {
		v := atLeast(max(0, s.Trial.Seconds-o.From))
		if o.To != nil {
			v = exactly(*o.To - o.From)
		}
		if i == 0 || o.From != s.Trial.Outages[i-1].From {
			values = append(values, v.of(path.Join(o.Machine, o.Component)))
			continue
		}
		step := &values[len(values)-1]
		*step = between(max(step.Low, v.Low), max(step.High, v.High)).of(o.Component)
	}
	return values, nil
}
