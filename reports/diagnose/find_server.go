package diagnose

import (
	"github.com/podstall/podstall/harness/measure"
	"github.com/podstall/podstall/harness/results"
)

const (
	slowServer = "apiserver-slow"

	// slowAnswer is Kubernetes' own objective for a request about one object.
	slowAnswer = 1
	// roundTrips is about how many requests a pod's start makes one after another.
	roundTrips = 4
	// fewRequests may be slow or refused by chance, and manyRequests are not.
	fewRequests, manyRequests = 3, 9
	// manyVolumes keep so many of a kubelet's goroutines waiting for a saturated
	// machine that an answer lies unread for seconds.
	manyVolumes = 1000
)

// findServer goes by the refusals that kubelets got, by the API server's own timings, and by
// what a kubelet's requests took beyond its limiter where those timings do not account for that.
func findServer(f *facts) (claims []*claim) {
	slow, own := float64(slowAnswer), measure.Mean(orZero(f.SlowestRequests()).Tally)
	if f.Saturated {
		// Everything is somewhat slow on such a machine.
		slow = slowAfter
	}
	add := func(b basis, node string, seconds float64) *claim {
		c := f.onStarts(f.claim(slowServer, b, node), f.starting(node), seconds)
		claims = append(claims, c)
		return c
	}
	if own >= slow {
		add(byCounters, "", roundTrips*own).words("server times", nil).bounded = true
	}
	for _, n := range inOrder(f.nodes) {
		pods, requests := f.starting(n.Node), orZero(orZero(n.Work).Requests).Count
		each, wait := f.beyondLimiter(n), longestStart(pods)
		// A kubelet that is short of CPU finds every answer slow, so it must be neither busy nor kept from its work.
		cores, _ := f.cores(n, pods)
		shortOfCPU := cores >= busyCores || f.Saturated && n.Uses.Volumes > manyVolumes
		switch {
		case requests > 0 && n.Work.Rejected >= max(manyRequests, material*requests):
			add(byRefusal, n.Node, max(wait, roundTrips*each)).words("shedding", nil)
		case own >= slow && roundTrips*own >= material*wait:
		case each >= slow && !shortOfCPU && (wait > 0 || requests >= fewRequests):
			way := struct {
				Each     float64
				OnTheWay bool
			}{each, f.Server != nil && own < material*each}
			add(byCounters, n.Node, roundTrips*each).words("the way", way).bounded = true
		}
	}
	return claims
}

type requestKind struct {
	Name string
	results.Tally
}

// SlowestRequests returns the kind of request, among those that a pod's start
// needs, that the API server took longest over; or nil.
func (f *facts) SlowestRequests() (worst *requestKind) {
	s := orZero(f.Server)
	for _, kind := range []requestKind{
		{"LISTs of secrets and ConfigMaps", s.Lists}, {"GETs of secrets and ConfigMaps", s.Gets},
		{"GETs of claims and volumes", s.Claims}, {"writes of pods' status", s.Statuses},
	} {
		if kind.Count >= fewRequests && measure.Mean(kind.Tally) >= measure.Mean(orZero(worst).Tally) {
			worst = &kind
		}
	}
	return worst
}

// beyondLimiter is how long the kubelet's reads took once they had left its
// limiter, or zero if that is not known. A few slow ones would be lost in the
// mean of all, so it is the mean between the two samples where that is highest.
func (f *facts) beyondLimiter(n *node) float64 {
	beyond := func(work results.KubeletSample) (all, each float64) {
		if orZero(work.Requests).Count == 0 {
			return 0, 0
		}
		all = work.Requests.Seconds - orZero(work.Limiter).Seconds
		return all, all / work.Requests.Count
	}
	// With no metric of the limiter it takes the log, which tells of any wait over a second.
	work := orZero(n.Work)
	if work.Limiter == nil && (f.Trial == nil || n.Lines == 0 || n.Throttled.Count > 0) {
		return 0
	}
	all, each := beyond(work)
	// A request's two times may be counted on either side of a sample, so long waits in the limiter would show here.
	for i := 1; i < len(n.Samples) && f.Trial != nil && orZero(work.Limiter).Seconds < all; i++ {
		_, between := beyond(measure.KubeletChange(n.Samples[i-1 : i+1]))
		each = max(each, min(between, all))
	}
	return each
}
