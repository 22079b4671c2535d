package diagnose

import (
	"cmp"
	"fmt"

	"github.com/podstall/podstall/harness/measure"
	"github.com/podstall/podstall/harness/release"
	"github.com/podstall/podstall/harness/results"
	"github.com/podstall/podstall/internal/words"
)

// A limit is the rate that a kubelet allows itself towards the API server.
type limit struct{ QPS, Burst float64 }

// limiter is what follows from a node's counters, settings and log about its requests.
type limiter struct {
	// Limit is the one in force or, if Assumed, the default of the node's release. It is zero if that is not known.
	Limit   limit
	Assumed bool
	// Streams is set when secrets and ConfigMaps come through watches alone, which the limiter lets pass.
	Streams bool
	// Uses is what its pods need, and Objects counts their secrets and ConfigMaps that must pass the limiter.
	Uses    results.Demand
	Objects float64
	// Fetched is how many of those it listed, if Counted.
	Fetched float64
	Counted bool
	// Queue is nil if it was not measured.
	Queue *queue
}

const (
	// noticeable is the shortest delay that is put down to the limiter.
	noticeable = 3
	// longQueue is a mean wait, in seconds, that no idle limiter gives.
	longQueue = 1
	// A limiter is full when this share of its rate passes it; the rest is what a
	// short look loses at its ends.
	fullShare = 0.7
	// A caller that keeps a limiter full waits about one turn for each request. A
	// moment's look must see half of that, and a whole wait, with its burst, a quarter.
	turnsAtALook, turnsOverAWait = 0.5, 0.25
)

// Floor is the least time in which some requests can pass the limiter, or zero if the limit is not known.
func (l limit) Floor(requests float64) float64 {
	if l.QPS == 0 {
		return 0
	}
	return max(requests-l.Burst, 0) / l.QPS
}

// Sum shows how Floor is calculated.
func (l limit) Sum(requests float64) string {
	return fmt.Sprintf("(%s - %g) / %g = %s", words.Number(requests), l.Burst, l.QPS, span(l.Floor(requests)))
}

// OldDefault is the limit before Kubernetes 1.27.
func (limit) OldDefault() limit { return limit{5, 10} }

// NewDefault is the limit from Kubernetes 1.27.
func (limit) NewDefault() limit { return limit{50, 100} }

func (f *facts) measure(n *node) {
	config, work := orZero(n.Config), orZero(n.Work)
	n.Uses, n.Queue = orZero(n.Demand), f.queue(work)
	switch n.Assumed = config.QPS <= 0; {
	case !n.Assumed:
		n.Limit = limit{config.QPS, float64(config.Burst)}
	case minor(n.Version) >= release.RaisedLimitMinor:
		n.Limit = n.Limit.NewDefault()
	case minor(n.Version) > 0:
		n.Limit = n.Limit.OldDefault()
	}
	n.Objects = float64(n.Uses.Objects)
	asks := *cmp.Or(config.Streaming, new(minor(n.Version) >= release.StreamingMinor))
	// It falls back on LISTs where the API server cannot stream.
	lists := n.Lists.Count > 0 || f.Trial != nil && n.Objects > 0 && orZero(f.Server).Lists.Count >= n.Objects
	if n.Streams = n.Watches() && !lists && (asks || n.Lists.streamed); n.Streams {
		n.Objects = 0
	}
	switch {
	case work.Requests == nil:
	case work.Fetches != nil:
		n.Fetched, n.Counted = work.Fetches.Count, true
	case f.Server != nil && len(f.nodes) == 1:
		n.Fetched, n.Counted = min(f.Server.Lists.Count, work.Requests.Count), true
	}
}

// A queue is the measured wait in a kubelet's limiter.
type queue struct {
	// All is for all reads, and Fetches for those of secrets and ConfigMaps where the kubelet tells them apart.
	All, Fetches results.Tally
	// Answer is the API server's time for one, or zero if that is not known.
	Answer float64
}

// MostlyFetches reports whether secrets and ConfigMaps had half of the wait.
func (q *queue) MostlyFetches() bool { return q.Fetches.Seconds >= q.All.Seconds/2 }

// queue measures the wait directly, or for kubelets that do not export it, as
// what their requests took beyond the API server's own time.
func (f *facts) queue(work results.KubeletSample) *queue {
	if orZero(work.Requests).Count <= 0 || work.Limiter == nil && f.Server == nil {
		return nil
	}
	s := orZero(f.Server)
	q := &queue{All: *work.Requests, Answer: measure.Mean(results.Tally{
		Count:   s.Lists.Count + s.Gets.Count + s.Claims.Count,
		Seconds: s.Lists.Seconds + s.Gets.Seconds + s.Claims.Seconds,
	})}
	if work.Limiter == nil {
		q.All.Seconds = max(q.All.Seconds-q.All.Count*q.Answer, 0)
	} else {
		q.Answer = cmp.Or(q.Answer, max(measure.Mean(q.All)-measure.Mean(*work.Limiter), 0))
		// A request that waits its turn and is then dropped counts only here.
		q.All = *work.Limiter
	}
	q.Fetches = orZero(work.Fetches)
	q.Fetches.Seconds = max(q.Fetches.Seconds-q.Fetches.Count*q.Answer, 0)
	return q
}

// limiterDelay returns for how long the limiter can be shown to have held up some pods, or zero.
func (n *node) limiterDelay(pods []*pod) float64 {
	delay, wait := 0.0, longestStart(pods)
	switch q := n.Queue; {
	case q == nil:
	case wait == 0 || n.Live || n.Assumed:
		// With no count for the whole wait, or no rate, only a long mean wait tells.
		typical, qps := max(measure.Mean(q.All), measure.Mean(q.Fetches)), cmp.Or(n.Limit, n.Limit.OldDefault()).QPS
		if typical >= longQueue && q.All.Count >= 2*fewRequests {
			// The last in a queue waits about twice the mean.
			delay = 2 * typical
		} else if n.Live && q.All.Count >= fullShare*qps*n.Work.At && typical >= turnsAtALook/qps {
			// One caller at a time keeps the limiter at its limit.
			delay = wait
		}
	case n.Work.Limiter == nil && n.Throttled.Count == 0 && n.Limit.Floor(n.Objects+n.Lookups()) < noticeable:
		// Time that the API server did not see may also be a kubelet short of CPU.
	case measure.Mean(q.All) >= turnsOverAWait/n.Limit.QPS:
		// Requests that come one at a time wait little each, and long in all.
		p := slowest(pods)
		var requests measure.Series
		for _, s := range n.Samples {
			requests.Add(s.At, s.Born, new(orZero(s.Requests).Count))
		}
		reads, _ := requests.Gained(p.placed, p.placed+p.forStart)
		delay = min(n.Limit.Floor(reads), q.All.Seconds)
	}
	if t := n.Throttled; t.Longest >= slowAfter {
		delay = max(delay, t.Longest)
	} else if t.sustained >= slowAfter && (wait == 0 || n.Queue == nil) {
		delay = max(delay, t.sustained)
	}
	if n.Live && delay > 0 {
		return wait
	}
	return delay
}

// Lookups counts the GETs that a node's claims need: each claim, then its volume.
func (n *node) Lookups() float64 { return 2 * float64(n.Uses.Claims) }

// Watches reports whether the kubelet has the default strategy for secrets and ConfigMaps.
func (n *node) Watches() bool { return cmp.Or(orZero(n.Config).Strategy, "Watch") == "Watch" }

// SlowRequests reports whether the kubelet's requests are slow, wherever they wait.
func (n *node) SlowRequests() bool {
	work := orZero(n.Work)
	return orZero(work.Requests).Count >= fewRequests &&
		max(measure.Mean(*work.Requests), measure.Mean(orZero(work.Fetches))) >= slowAnswer
}
