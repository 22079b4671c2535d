package diagnose

import (
	"math"

	"github.com/podstall/podstall/harness/measure"
	"github.com/podstall/podstall/harness/results"
)

const (
	// noticeable is the shortest delay that is put down to the limiter.
	noticeable = 3
	// A kubelet relists when its LISTs exceed its objects by this share and number.
	relistShare, relistCount = 0.25, 20
	// busyCores is the use of CPU at which a kubelet holds itself up. Its volume
	// loops are serial, so that comes well before the machine is full.
	busyCores = 0.5
	// liveBusyCores is higher, as one look cannot tell what the CPU was used for.
	liveBusyCores = 0.9
	// spinning is the share of a wait that the limiter must take for the kubelet's
	// use of CPU to be put down to retries, and not to work.
	spinning = 0.7
	// sweepPeriod is how often a kubelet stops its idle reflectors, in seconds.
	sweepPeriod = 60
)

// kubelets names what in each kubelet held its pods up, and then asks whether
// the API server did too: the two can share one wait.
func (q *analysis) kubelets() {
	delayed := q.starting("")
	onNode := map[*node][]*pod{}
	for _, n := range inOrder(q.nodes) {
		if onNode[n] = q.starting(n.Node); !q.timed || len(onNode[n]) > 0 {
			q.kubelet(n, onNode[n])
		}
	}
	q.serverTimes(delayed, longestFetch(delayed))
	for _, n := range inOrder(q.nodes) {
		q.theWay(n, onNode[n])
	}
}

func (q *analysis) kubelet(n *node, pods []*pod) {
	wait, from := longestFetch(pods), len(q.drafts)
	delay := q.limiterDelay(n, pods)
	relists := q.relisting(n, delay)
	if q.timed {
		if delay = min(delay, wait); !relists && delay < max(noticeable, material*wait) {
			delay = 0
		}
	}
	if relists {
		// It comes before the throttling that it multiplies.
		q.describeRelist(q.find(relist, n.Node, max(wait, delay+1, sweepPeriod*float64(n.lists.countSweeps()))), n)
	}
	switch {
	case delay > 0 && q.boundByClaims(n):
		q.describeClaimQueue(q.find(claimQueue, n.Node, delay), n)
	case delay > 0:
		q.describeThrottling(q.find(throttling, n.Node, delay), n)
	case !relists:
		q.estimate(n, wait)
	}
	cores, known := q.cores(n, pods)
	if known && !relists && delay < spinning*wait && cores >= busyCores && (!n.live || cores >= liveBusyCores) {
		q.describeCPUBound(q.find(cpuBound, n.Node, min(cores, 1)*(wait-delay)), n, cores)
	}
	for _, d := range q.drafts[from:] {
		d.explain(toStart, pods)
		q.ruleOutNeighbours(d, n, pods)
	}
}

// estimate stands in for a measurement where the kubelet is out of reach: its
// cache times out, and its objects are too many to have been fetched by now.
func (q *analysis) estimate(n *node, wait float64) {
	l, _, ok := n.limit()
	if _, measured := q.queue(n); measured || !ok || len(q.told(n.Node, cacheTimeout)) == 0 {
		return
	}
	if floor := l.floor(q.limited(n)); floor >= max(slowAfter, material*wait) {
		q.describeEstimate(q.find(throttling, n.Node, min(floor, max(wait, slowAfter))), n)
	}
}

// told returns a node's troubles of one rule.
func (q *analysis) told(node, name string) []*trouble {
	return where(q.atNode[node], func(t *trouble) bool { return t.rule.Name == name || string(t.rule.Cause) == name })
}

// foundOn reports whether a node, or with no name the whole cluster, has a finding.
func (q *analysis) foundOn(node, name string) bool {
	return q.has(func(d *draft) bool { return d.rule.Name == name && d.Node == plain(node) })
}

// slowRequests reports whether the kubelet's requests are slow, wherever they wait.
func (n *node) slowRequests() bool {
	work := orZero(n.work)
	return orZero(work.Requests).Count >= fewRequests && max(measure.Mean(*work.Requests), measure.Mean(orZero(work.Fetches))) >= slowAnswer
}

// relisting reports whether the kubelet keeps abandoning LISTs and making them again.
func (q *analysis) relisting(n *node, delay float64) bool {
	if n.lists.repeats >= relistCount && n.lists.countSweeps() >= 2 {
		return true
	}
	// Failed LISTs are made again too, and so are those for pods that came back.
	lists, counted := q.fetched(n)
	objects := q.limited(n)
	if !q.timed || !counted || objects == 0 || delay == 0 || !n.watches() || n.churned || n.work.Rejected > 0 {
		return false
	}
	if n.live {
		// Every object could have been listed twice over by now, and still they queue.
		l, _, _ := n.limit()
		return lists >= l.qps*n.work.At/2 && n.Demand.Settled >= sweepPeriod+2*l.floor(objects+n.lookups())
	}
	return lists >= objects+max(relistCount, relistShare*objects)
}

// cores returns the kubelet's use of CPU while its slowest pod waited.
func (q *analysis) cores(n *node, pods []*pod) (float64, bool) {
	if !q.timed || len(pods) == 0 {
		return 0, false
	}
	used := measure.KubeletCPU(q.declaredOutages(), q.processes, n.Kubelet)
	if n.live {
		return rate(used, math.Inf(-1), math.Inf(1))
	}
	p := slowest(pods)
	return rate(used, p.placed, p.placed+p.forStart)
}

func rate(counter *measure.Series, from, to float64) (perSecond float64, ok bool) {
	gained, elapsed := counter.Gained(from, to)
	return gained / elapsed, elapsed > 0
}

func peak(readings []results.Reading) (most float64) {
	for _, r := range readings {
		most = max(most, r.Value)
	}
	return most
}
