package diagnose

import (
	"github.com/podstall/podstall/harness/measure"
	"github.com/podstall/podstall/harness/release"
	"github.com/podstall/podstall/harness/results"
)

// A limit is the rate that a kubelet allows itself towards the API server.
type limit struct{ qps, burst float64 }

const (
	// longQueue is a mean wait, in seconds, that no idle limiter gives.
	longQueue = 1
	// A limiter is full when this share of its rate passes it; the rest is what a
	// short look loses at its ends.
	fullShare = 0.7
	// A caller that keeps a limiter full waits about one turn for each request. A
	// moment's look must see half of that, and a whole wait, with its burst, a quarter.
	turnsAtALook, turnsOverAWait = 0.5, 0.25
)

var oldDefault, newDefault = limit{5, 10}, limit{50, 100}

// floor is the least time in which some requests can pass the limiter.
func (l limit) floor(requests float64) float64 { return max(requests-l.burst, 0) / l.qps }

// limit returns the limit in force, or else the default of the node's release.
func (n *node) limit() (l limit, assumed, ok bool) {
	if c := n.Config; c != nil && c.QPS > 0 {
		return limit{c.QPS, float64(c.Burst)}, false, true
	}
	if minor(n.Version) < release.RaisedLimitMinor {
		return oldDefault, true, minor(n.Version) > 0
	}
	return newDefault, true, true
}

// streams reports whether a kubelet gets its secrets and ConfigMaps through
// watches alone, which its limiter lets pass.
func (q *analysis) streams(n *node) bool {
	asks := minor(n.Version) >= release.StreamingMinor
	if set := orZero(n.Config).Streaming; set != nil {
		asks = *set
	}
	// It falls back on LISTs where the API server cannot stream.
	objects := float64(orZero(n.Demand).Objects)
	lists := n.lists.count > 0 || q.trial != nil && objects > 0 && orZero(q.server).Lists.Count >= objects
	return n.watches() && !lists && (asks || n.lists.streamed)
}

// limited counts the node's secrets and ConfigMaps that must pass its limiter.
func (q *analysis) limited(n *node) float64 {
	if q.streams(n) {
		return 0
	}
	return float64(orZero(n.Demand).Objects)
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
func (q *analysis) queue(n *node) (queue, bool) {
	if n.work == nil || n.work.Requests == nil || n.work.Requests.Count <= 0 {
		return queue{}, false
	}
	w := queue{Tally: *n.work.Requests}
	if q.server != nil {
		s := q.server
		w.answer = measure.Mean(results.Tally{
			Count:   s.Lists.Count + s.Gets.Count + s.Claims.Count,
			Seconds: s.Lists.Seconds + s.Gets.Seconds + s.Claims.Seconds,
		})
	}
	switch limiter := n.work.Limiter; {
	case limiter != nil:
		if w.answer == 0 {
			w.answer = max(measure.Mean(w.Tally)-measure.Mean(*limiter), 0)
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
func (q *analysis) limiterDelay(n *node, pods []*pod) float64 {
	delay, wait := 0.0, longestStart(pods)
	w, measured := q.queue(n)
	l, assumed, _ := n.limit()
	switch {
	case !measured:
	case !q.timed || n.live || assumed:
		// With no count for the whole wait, or no rate, only a long mean wait tells.
		if typical := max(measure.Mean(w.Tally), measure.Mean(orZero(w.fetches))); typical >= longQueue && w.Count >= 2*fewRequests {
			// The last in a queue waits about twice the mean.
			delay = 2 * typical
		} else if n.live && w.Count >= fullShare*l.qps*n.work.At && typical >= turnsAtALook/l.qps {
			// One caller at a time keeps the limiter at its limit.
			delay = wait
		}
	case n.work.Limiter == nil && n.throttled.count == 0 && l.floor(q.limited(n)+n.lookups()) < noticeable:
		// Time that the API server did not see may also be a kubelet short of CPU.
	case measure.Mean(w.Tally) >= turnsOverAWait/l.qps:
		// Requests that come one at a time wait little each, and long in all.
		p := slowest(pods)
		var requests measure.Series
		for _, s := range n.Samples {
			requests.Add(s.At, s.Born, new(orZero(s.Requests).Count))
		}
		reads, _ := requests.Gained(p.placed, p.placed+p.forStart)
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
func (q *analysis) boundByClaims(n *node) bool {
	switch work, objects := orZero(n.work), q.limited(n); {
	case work.Fetches != nil || work.Claims != nil:
		return orZero(work.Claims).Count > max(orZero(work.Fetches).Count, orZero(work.Requests).Count/3)
	case orZero(n.Demand).Pods > 0:
		// Each pod also needs a token, and its status written.
		return n.lookups() > objects && n.lookups() >= float64(n.Demand.Pods)
	}
	return 2*n.throttled.claims > n.throttled.count
}

// fetched returns how many secrets and ConfigMaps a node listed, if that is known.
func (q *analysis) fetched(n *node) (float64, bool) {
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
