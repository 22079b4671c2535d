package diagnose

import (
	"fmt"
	"strings"

	"github.com/podstall/podstall/harness/results"
)

// A limit is the rate that a kubelet allows itself towards the API server.
type limit struct{ qps, burst float64 }

// The defaults changed in Kubernetes 1.27.
var oldDefault, newDefault = limit{5, 10}, limit{50, 100}

// floor is the least time in which some requests can pass the limiter.
func (l limit) floor(requests float64) float64 { return max(requests-l.burst, 0) / l.qps }

func (l limit) String() string { return fmt.Sprintf("%g a second", l.qps) }

func (l limit) sum(requests float64) string {
	return fmt.Sprintf("(%s - %g) / %g = %s", whole(requests), l.burst, l.qps, span(l.floor(requests)))
}

// limit returns the limit in force, or else the default of the node's release.
func (n *node) limit() (l limit, assumed, ok bool) {
	if c := n.Config; c != nil && c.QPS > 0 {
		return limit{c.QPS, float64(c.Burst)}, false, true
	}
	minor, ok := strings.CutPrefix(strings.TrimPrefix(n.Version, "v"), "1.")
	if number(minor) < 27 {
		return oldDefault, true, ok
	}
	return newDefault, true, ok
}

// A queue is the measured wait in a kubelet's limiter.
type queue struct {
	// Tally is for all reads, and fetches for those of secrets and ConfigMaps
	// where the kubelet tells them apart.
	results.Tally
	fetches *results.Tally
	// answer is the API server's time for one, or zero if that is not known.
	answer float64
}

// queue measures the wait directly, or for kubelets that do not export it, as
// what their requests took beyond the API server's own time.
func (q *inquiry) queue(n *node) (queue, bool) {
	if n.work == nil || n.work.Requests == nil || n.work.Requests.Count <= 0 {
		return queue{}, false
	}
	w := queue{Tally: *n.work.Requests}
	if q.server != nil {
		s := q.server
		w.answer = mean(results.Tally{
			Count:   s.Lists.Count + s.Gets.Count + s.Claims.Count,
			Seconds: s.Lists.Seconds + s.Gets.Seconds + s.Claims.Seconds,
		})
	}
	switch limiter := n.work.Limiter; {
	case limiter != nil:
		if w.answer == 0 {
			w.answer = max(mean(w.Tally)-mean(*limiter), 0)
		}
		// A request that waits its turn and is then dropped counts only here.
		w.Tally = *limiter
	case q.server != nil:
		w.Seconds = max(w.Seconds-w.Count*w.answer, 0)
	default:
		return queue{}, false
	}
	if f := n.work.Fetches; f != nil && f.Count > 0 {
		w.fetches = &results.Tally{Count: f.Count, Seconds: max(f.Seconds-f.Count*w.answer, 0)}
	}
	return w, true
}

// limiterDelay returns for how long the limiter can be shown to have held up
// some pods of a node, or zero.
func (q *inquiry) limiterDelay(n *node, pods []*pod) float64 {
	delay, wait := 0.0, longestStart(pods)
	w, measured := q.queue(n)
	l, assumed, _ := n.limit()
	switch {
	case !measured:
	case !q.timed || n.live || assumed:
		// With no count for the whole wait, or no rate, only a long mean wait tells.
		if typical := max(mean(w.Tally), mean(orZero(w.fetches))); typical >= 1 && w.Count >= 2*fewRequests {
			// The last in a queue waits about twice the mean.
			delay = 2 * typical
		} else if n.live && w.Count >= 0.7*l.qps*n.work.At && typical >= 0.5/l.qps {
			// One caller at a time keeps the limiter at its limit.
			delay = wait
		}
	case n.work.Limiter == nil && n.throttled.count == 0 && l.floor(float64(orZero(n.Demand).Objects)+n.lookups()) < noticeable:
		// Time that the API server did not see may also be a kubelet short of CPU.
	case mean(w.Tally) >= 0.25/l.qps:
		// Requests that come one at a time wait little each, and long in all.
		p := slowest(pods)
		reads, _ := growth(mapped(n.Samples, func(s results.KubeletSample) results.Reading {
			return results.Reading{At: s.At, Value: orZero(s.Requests).Count}
		}), p.placed, p.placed+p.forStart)
		delay = min(l.floor(reads), w.Seconds)
	}
	if t := n.throttled; t.longest >= slowAfter {
		delay = max(delay, t.longest)
	} else if t.sustained >= slowAfter && (!q.timed || !measured) {
		delay = max(delay, t.sustained)
	}
	if n.live && delay > 0 {
		return wait
	}
	return delay
}

// lookups counts the GETs that a node's claims need: each claim, then its volume.
func (n *node) lookups() float64 { return 2 * float64(orZero(n.Demand).Claims) }

// boundByClaims reports whether most of the queue is lookups of claims.
func (n *node) boundByClaims() bool {
	switch work, objects := orZero(n.work), float64(orZero(n.Demand).Objects); {
	case work.Fetches != nil || work.Claims != nil:
		return orZero(work.Claims).Count > max(orZero(work.Fetches).Count, orZero(work.Requests).Count/3)
	case orZero(n.Demand).Pods > 0:
		// Each pod also needs a token, and its status written.
		return n.lookups() > objects && n.lookups() >= float64(n.Demand.Pods)
	}
	return 2*n.throttled.claims > n.throttled.count
}

// fetched returns how many secrets and ConfigMaps a node listed, if that is known.
func (q *inquiry) fetched(n *node) (float64, bool) {
	switch {
	case n.work == nil || n.work.Requests == nil:
		return 0, false
	case n.work.Fetches != nil:
		return n.work.Fetches.Count, true
	case q.server != nil && len(q.nodes) == 1:
		return min(q.server.Lists.Count, n.work.Requests.Count), true
	}
	return 0, false
}

func (n *node) watches() bool {
	return n.Config == nil || n.Config.Strategy == "" || n.Config.Strategy == "Watch"
}
