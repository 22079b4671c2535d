package results

import (
	"testing"

	"github.com/podstall/podstall/scenarios"
)

func TestAnOutageBoundsTheCountsOfAnOlderTrial(t *testing.T) {
	for name, test := range map[string]struct {
		outage       Outage
		recent, want bool
	}{
		"the watched server":  {outage: Outage{Component: APIServerName(1), From: 6, To: new(26.0)}, want: true},
		"another server":      {outage: Outage{Component: APIServerName(2), From: 6, To: new(26.0)}},
		"a kubelet":           {outage: Outage{Component: ComponentKubelet, From: 6, To: new(26.0)}},
		"before the pod came": {outage: Outage{Component: APIServerName(1), From: 0, To: new(1.0)}},
		"a trial that knows":  {outage: Outage{Component: APIServerName(1), From: 6, To: new(26.0)}, recent: true},
	} {
		trial := Trial{
			CountsBounded: test.recent, Reproduced: new(false), Outages: []Outage{test.outage},
			Pods: []Pod{{Created: 2, ObservedFor: 40, ReadyFlips: new(0), Restarts: new(0)}},
		}
		trial.boundCounts(&scenarios.Symptom{Metric: "readyFlips", Above: "0"})
		if p := trial.Pods[0]; p.MoreFlips != test.want || p.MoreRestarts || (trial.Reproduced == nil) != test.want {
			t.Errorf("%s: got %+v", name, trial)
		}
	}
}
