package diagnose

import (
	"math"
	"slices"

	"github.com/podstall/podstall/harness/measure"
	"github.com/podstall/podstall/harness/results"
	"github.com/podstall/podstall/reports/diagnose/internal/rule"
)

const (
	relist, claimQueue, cpuBound = "secret-cache-relist", "pvc-lookup-queue", "kubelet-cpu-bound"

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

// findKubelet names what in each kubelet held its pods up: its limiter, or its use of CPU.
func findKubelet(f *facts) (claims []*claim) {
	for _, n := range inOrder(f.nodes) {
		pods := f.starting(n.Node)
		wait, delay := longestStart(pods), n.limiterDelay(pods)
		add := func(name string, seconds float64) *claim {
			c := f.onStarts(f.claim(name, byCounters, n.Node), pods, seconds).words(name, n)
			if n.Work == nil && wait == 0 {
				// Only the log shows it, and that may go on for days after.
				c.lastSeen, c.past = n.queued, n.WholeLog() && n.logEnd.since(n.queued.at) > recent
			}
			claims = append(claims, c)
			return c
		}
		relists := n.relisting(wait, delay)
		if relists {
			// It comes before the throttling that it multiplies.
			add(relist, 0).seconds = max(wait, delay+1, sweepPeriod*float64(n.Lists.Sweeps()))
		}
		switch floor := n.Limit.Floor(n.Objects); {
		case delay > 0 && n.boundByClaims():
			add(claimQueue, delay).bounded = !relists
		case delay > 0:
			add(throttling, delay).bounded = !relists
		case !relists && n.Queue == nil && floor >= slowAfter && f.cacheTimesOut(n):
			// The kubelet is out of reach, and its objects are too many to have been fetched by now.
			c := add(throttling, floor).words("estimate", n)
			c.estimate, c.bounded, c.past = true, true, false
			affected := func(b rule.Bug) bool { return b.Releases.Include(n.Version) }
			if f.Trial == nil && slices.ContainsFunc(f.rules.Named(relist).Bugs, affected) && n.Watches() {
				bug := add(relist, floor).words("known relist", n)
				bug.estimate, bug.seconds, bug.past = true, c.seconds+1, false
			}
		}
		if delay < max(noticeable, material*wait) {
			delay = 0
		}
		cores, known := f.cores(n, pods)
		if known && !relists && delay < spinning*wait && cores >= busyCores && (!n.Live || cores >= liveBusyCores) {
			add(cpuBound, min(cores, 1)*(wait-delay)).figures = cores
		}
	}
	return claims
}

func (f *facts) cacheTimesOut(n *node) bool {
	return slices.ContainsFunc(f.problemsOf(n.Node, cacheTimeout), func(t *problem) bool { return t.state >= brief })
}

// relisting reports whether the kubelet keeps abandoning LISTs and making them again.
func (n *node) relisting(wait, delay float64) bool {
	switch {
	case n.Lists.Repeats >= relistCount && n.Lists.Sweeps() >= 2:
		return true
	case wait == 0 || delay == 0 || !n.Counted || n.Objects == 0 || !n.Watches():
		return false
	case n.churned || n.restarted || n.Work.Rejected > 0:
		// These are good reasons to make a LIST again.
		return false
	case n.Live:
		// Every object could have been listed twice over by now, and still they queue.
		return n.Fetched >= n.Limit.QPS*n.Work.At/2 && n.Limit.QPS > 0 &&
			n.Uses.Settled >= sweepPeriod+2*n.Limit.Floor(n.Objects+n.Lookups())
	}
	return n.Fetched >= n.Objects+max(relistCount, relistShare*n.Objects)
}

// ListedOnce reports whether the count of LISTs over a whole wait shows no repeats.
func (n *node) ListedOnce() bool {
	return n.Counted && !n.Live && n.Watches() && n.Fetched < n.Objects*(1+relistShare)
}

// boundByClaims reports whether most of the queue is lookups of claims.
func (n *node) boundByClaims() bool {
	switch work := orZero(n.Work); {
	case work.Fetches != nil || work.Claims != nil:
		return orZero(work.Claims).Count > max(orZero(work.Fetches).Count, orZero(work.Requests).Count/3)
	case n.Uses.Pods > 0:
		// Each pod also needs a token, and its status written.
		return n.Lookups() > n.Objects && n.Lookups() >= float64(n.Uses.Pods)
	}
	return 2*n.Throttled.Claims > n.Throttled.Count
}

// cores returns the kubelet's use of CPU while its slowest pod waited.
func (f *facts) cores(n *node, pods []*pod) (float64, bool) {
	if longestStart(pods) == 0 {
		return 0, false
	}
	used, p := measure.KubeletCPU(f.declaredOutages(), f.processes, n.Kubelet), slowest(pods)
	if n.Live {
		return rate(used, math.Inf(-1), math.Inf(1))
	}
	return rate(used, p.placed, p.placed+p.forStart)
}

func rate(counter *measure.Series, from, to float64) (perSecond float64, ok bool) {
	gained, elapsed := counter.Gained(from, to)
	return gained / elapsed, elapsed > 0
}

// Peak returns the highest of some readings.
func (*node) Peak(readings []results.Reading) (most float64) {
	for _, r := range readings {
		most = max(most, r.Value)
	}
	return most
}

// ManyMounts reports whether a count of volumes would mislead, as each subPath is a mount too.
func (n *node) ManyMounts() bool { return n.Peak(n.Mounts) > 10*float64(n.Uses.Volumes) }

// otherCauses is what speaks against the other causes of a slow start on a claim's node.
type otherCauses struct {
	// QuickServer is the slowest kind of request, if even that was quick.
	QuickServer *requestKind
	// Cores is set if Idle. Delay is the limiter's, if Unthrottled.
	Cores, Delay      float64
	Idle, Unthrottled bool
	// The rest is set if the log is Whole enough to prove something by what it lacks.
	Whole, Missing, Denied, CacheTimesOut bool
	Denials                               int
}

func (f *facts) otherCauses(c *claim) (o otherCauses) {
	n := f.NodeNamed(c.node)
	kind := f.SlowestRequests()
	if kind != nil && max(measure.Mean(kind.Tally), f.beyondLimiter(n)) < slowAnswer && orZero(n.Work).Rejected == 0 {
		o.QuickServer = kind
	}
	o.Cores, o.Idle = f.cores(n, c.pods)
	o.Idle, o.Delay = o.Idle && o.Cores < busyCores, n.limiterDelay(c.pods)
	o.Unthrottled = n.Queue != nil && o.Delay < material*longestStart(c.pods)
	o.Whole = n.WholeLog() || f.Trial != nil && n.Lines > 0
	o.Missing, o.CacheTimesOut = f.problemsOf(c.node, missingObject) != nil, f.problemsOf(c.node, cacheTimeout) != nil
	for _, t := range f.problemsOf(c.node, nodeDenial) {
		o.Denials, o.Denied = o.Denials+t.count, o.Denied || t.lasting()
	}
	return o
}
