package diagnose

import (
	"cmp"

	"github.com/podstall/podstall/harness/measure"
	"github.com/podstall/podstall/harness/results"
)

const (
	// slowAnswer is Kubernetes' own objective for a request about one object.
	slowAnswer = 1
	// roundTrips is about how many requests a pod's start makes one after another.
	roundTrips = 4
	// fewRequests may be slow or refused by chance.
	fewRequests = 3
	// manyVolumes keep so many of a kubelet's goroutines waiting for a saturated
	// machine that an answer lies unread for seconds.
	manyVolumes = 1000
	// manyRequests are not refused by chance.
	manyRequests = 3 * fewRequests
)

type requestKind struct {
	name string
	results.Tally
}

// slowestRequests returns the kind of request, among those that a pod's start
// needs, that the API server took longest over.
func (q *analysis) slowestRequests() (worst requestKind, ok bool) {
	if q.server == nil {
		return worst, false
	}
	for _, kind := range []requestKind{
		{"LISTs of secrets and ConfigMaps", q.server.Lists}, {"GETs of secrets and ConfigMaps", q.server.Gets},
		{"GETs of claims and volumes", q.server.Claims}, {"writes of pods' status", q.server.Statuses},
	} {
		if kind.Count >= fewRequests && measure.Mean(kind.Tally) >= measure.Mean(worst.Tally) {
			worst, ok = kind, true
		}
	}
	return worst, ok
}

// slowAnswer is longer on a machine that other work saturates, where everything is somewhat slow.
func (q *analysis) slowAnswer() float64 {
	if q.saturated {
		return slowAfter
	}
	return slowAnswer
}

// serverTimes goes by the API server's own timings, for some pods that no error
// explained and their longest wait.
func (q *analysis) serverTimes(pods []*pod, wait float64) {
	kind, ok := q.slowestRequests()
	each := measure.Mean(kind.Tally)
	if !ok || each < q.slowAnswer() || q.found(slowServer) {
		return
	}
	if delay := roundTrips * each; !q.timed || len(pods) > 0 && delay >= material*wait {
		d := q.find(slowServer, "", min(delay, cmp.Or(wait, delay)))
		q.describeServerTimes(d, kind)
		d.explain(toStart, pods)
	}
}

// beyondLimiter is how long the kubelet's reads took once they had left its
// limiter, or zero if that is not known. A few slow ones would be lost in the
// mean of all, so it is the mean between the two samples where that is highest.
func (q *analysis) beyondLimiter(n *node) float64 {
	beyond := func(work results.KubeletSample) (all, each float64) {
		if orZero(work.Requests).Count == 0 {
			return 0, 0
		}
		all = work.Requests.Seconds - orZero(work.Limiter).Seconds
		return all, all / work.Requests.Count
	}
	// With no metric of the limiter it takes the log, which tells of any wait over a second.
	if work := orZero(n.work); work.Limiter == nil && (q.trial == nil || n.lines == 0 || n.throttled.count > 0) {
		return 0
	}
	all, each := beyond(*n.work)
	// A request's two times may be counted on either side of a sample, so long waits in the limiter would show here.
	for i := 1; i < len(n.Samples) && q.trial != nil && orZero(n.work.Limiter).Seconds < all; i++ {
		_, between := beyond(measure.KubeletChange(n.Samples[i-1 : i+1]))
		each = max(each, min(between, all))
	}
	return each
}

// theWay goes by what a kubelet's requests took beyond its limiter, where the API
// server's own timings do not account for that. A kubelet that is short of CPU
// finds every answer slow, so it must be neither busy nor kept from its work.
func (q *analysis) theWay(n *node, pods []*pod) {
	if n.work == nil || q.timed && len(pods) == 0 || q.foundOn("", slowServer) || q.foundOn(n.Node, slowServer) {
		return
	}
	each, wait := q.beyondLimiter(n), longestFetch(pods)
	cores, _ := q.cores(n, pods)
	starved := q.saturated && orZero(n.Demand).Volumes > manyVolumes
	enough := q.timed || orZero(n.work.Requests).Count >= fewRequests
	if enough && cores < busyCores && each >= max(q.slowAnswer(), material*wait/roundTrips) && !starved {
		d := q.find(slowServer, n.Node, min(roundTrips*each, cmp.Or(wait, roundTrips*each)))
		q.describeTheWay(d, n, each)
		d.explain(toStart, pods)
	}
}

// serverAnswers goes by the refusals that kubelets got back.
func (q *analysis) serverAnswers() {
	if q.found(slowServer) {
		return
	}
	for _, n := range inOrder(q.nodes) {
		pods, work := q.starting(n.Node), orZero(n.work)
		if work.Requests != nil && (!q.timed || len(pods) > 0) && work.Rejected >= max(manyRequests, material*work.Requests.Count) {
			d := q.find(slowServer, n.Node, max(longestFetch(pods), roundTrips*q.beyondLimiter(n)))
			q.describeShedding(d, n)
			d.explain(toStart, pods)
		}
	}
}
