package phase

import (
	"cmp"
	"slices"

	"github.com/podstall/podstall/harness/measure"
	"github.com/podstall/podstall/harness/results"
)

// sandboxCalls returns a kubelet's own count of its requests for sandboxes.
func sandboxCalls(e *results.Evidence, node string) results.Tally {
	if i := slices.IndexFunc(e.Kubelets, func(k results.Kubelet) bool { return k.Node == node }); i >= 0 {
		for _, c := range measure.KubeletChange(e.Kubelets[i].Samples).Neighbours.To(results.CalleeRuntime) {
			if c.Operation == "run_podsandbox" {
				return c.Tally
			}
		}
	}
	return results.Tally{}
}

// addTheWay moves the requests for sandboxes back by their time on the way. The
// runtime logs a request when it takes it up, and the wait until then would pass for
// the volumes'. The kubelet knows only the sum of its requests' times, so what the
// log lacks of that is shared out evenly, as far as each pod's wait has room for it.
func addTheWay(starts []*start, kubelet results.Tally) {
	var made []*start
	unlogged := kubelet.Seconds
	for _, s := range starts {
		if s.made != nil && s.calls.Tries == 1 && s.Scheduled != nil {
			made, unlogged = append(made, s), unlogged-(*s.made-*s.asked)
		}
	}
	if kubelet.Count != float64(len(made)) {
		return
	}
	room := func(s *start) float64 { return max(*s.asked-*s.Scheduled, 0) }
	slices.SortFunc(made, func(a, b *start) int { return cmp.Compare(room(a), room(b)) })
	for i, s := range made {
		share := max(min(unlogged/float64(len(made)-i), room(s)), 0)
		*s.asked, unlogged = *s.asked-share, unlogged-share
	}
}
