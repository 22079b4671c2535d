package phase

import (
	"cmp"
	"math"
	"slices"
)

// clockSlack is how far two clocks that agree can seem apart, as each may cut
// its time to the second.
const clockSlack = 2

// A node's clock may be minutes off the API server's, and a virtual machine's off
// the host's. A time from a clock that disagrees would move a wait to the wrong
// phase, so it is left out. Any one pod may have been delayed between two readings,
// so it is the closest that counts.

func agree(differences []float64) bool {
	small := func(d float64) bool { return math.Abs(d) <= clockSlack }
	return len(differences) == 0 || slices.ContainsFunc(differences, small)
}

// nodeAgreesWithServer says whether a pod's RuntimeStarted holds, which runs from
// the one's time to the other's.
func nodeAgreesWithServer(starts []*start) bool {
	var lags []float64
	for _, s := range starts {
		if s.RuntimeStarted != nil && *s.RuntimeStarted < -clockSlack {
			return false
		}
		lags = append(lags, s.events.lags...)
	}
	return agree(lags)
}

// clusterAgreesWithHost says whether the times of the control plane's events hold,
// and those of the runtime's log: where podstall has that, the two share a kernel.
func clusterAgreesWithHost(starts []*start) bool {
	var differences []float64
	for _, s := range starts {
		started := s.origin + *cmp.Or(s.Started, new(math.Inf(1)))
		if c := s.calls; c != nil && (c.Asked < s.origin-clockSlack || c.Made > started+clockSlack) {
			return false
		}
		if s.events.scheduled != 0 && s.Scheduled != nil {
			differences = append(differences, s.events.scheduled-s.origin-*s.Scheduled)
		}
	}
	return agree(differences)
}
