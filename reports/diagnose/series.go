package diagnose

import (
	"cmp"
	"slices"

	"github.com/podstall/podstall/harness/measure"
	"github.com/podstall/podstall/harness/results"
)

// A Series is one measure over the course of a trial, for a chart.
type Series struct {
	// Name is the chart's title, the same for every node.
	Name string `json:"name"`
	// Unit is "s" for a time, and empty for a count.
	Unit string `json:"unit,omitempty"`
	// Node is empty for a measure of the whole cluster.
	Node string `json:"node,omitempty"`
	// Points are in seconds from the launch.
	Points []results.Reading `json:"points"`
}

// Charts returns the limiter's wait, the LISTs and the mounts of a trial, in
// that order. A measure that was not collected is left out.
func Charts(t *results.Trial) ([]Series, error) {
	e, err := t.Evidence()
	if err != nil {
		return nil, err
	}
	all := slices.Concat(mapped(e.Kubelets, waitSeries), []Series{listSeries(t.Outages, e.APIServer)},
		mapped(e.Kubelets, mountSeries))
	return where(all, func(s Series) bool { return len(s.Points) > 0 }), nil
}

// waitSeries gives the mean wait of the requests that ended between samples.
func waitSeries(k results.Kubelet) Series {
	s := Series{Name: "Wait in the kubelet's limiter", Unit: "s", Node: k.Node}
	for i := 1; i < len(k.Samples); i++ {
		step := measure.KubeletChange(k.Samples[i-1 : i+1])
		// Before 1.22 there is only the whole request's time, limiter included.
		wait := cmp.Or(step.Limiter, step.Requests)
		if wait != nil && wait.Count > 0 {
			s.Points = append(s.Points, results.Reading{At: k.Samples[i].At, Value: measure.Mean(*wait)})
		}
	}
	return s
}

func listSeries(outages []results.Outage, samples []results.APIServerSample) Series {
	s := Series{Name: "LISTs of secrets and ConfigMaps"}
	count := func(s results.APIServerSample) float64 { return s.Lists.Count }
	lists, _ := measure.ServerCounter(outages, 1, samples, count)
	if len(lists.Points) > 1 {
		s.Points = lists.Accumulated()
		s.Points[0].At = max(s.Points[0].At, 0)
	}
	return s
}

func mountSeries(k results.Kubelet) Series {
	s := Series{Name: "Volumes mounted", Node: k.Node}
	for _, sample := range k.Samples {
		if sample.Mounted != nil {
			s.Points = append(s.Points, results.Reading{At: max(sample.At, 0), Value: *sample.Mounted})
		}
	}
	return s
}
