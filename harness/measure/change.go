package measure

import (
	"math"

	"github.com/podstall/podstall/harness/results"
)

// KubeletChange returns how much a kubelet's counters are known to have grown
// over the samples. At becomes the time that they cover.
func KubeletChange(samples []results.KubeletSample) results.KubeletSample {
	var sum results.KubeletSample
	// Each sample tells which process gave it, and a node has only one kubelet.
	var requests Series
	for _, s := range samples {
		requests.Add(s.At, s.Born, new(orZero(s.Requests).Count))
	}
	for i, span := range requests.Spans() {
		was, now := base(span, samples[i-1], samples[i]), samples[i]
		sum.At += span.Now.At - span.Was.At
		sum.Requests = grow(sum.Requests, was.Requests, now.Requests)
		sum.Limiter = grow(sum.Limiter, was.Limiter, now.Limiter)
		sum.Fetches = grow(sum.Fetches, was.Fetches, now.Fetches)
		sum.Claims = grow(sum.Claims, was.Claims, now.Claims)
		sum.Rejected += now.Rejected - was.Rejected
		if now.CPUSeconds != nil {
			sum.CPUSeconds = new(orZero(sum.CPUSeconds) + *now.CPUSeconds - orZero(was.CPUSeconds))
		}
		growCalls(&sum.Neighbours, was.Neighbours, now.Neighbours)
		sum.Mounted = now.Mounted
	}
	return sum
}

// objectReads counts an API server's GETs and LISTs of secrets and ConfigMaps.
func objectReads(s results.APIServerSample) float64 { return s.Gets.Count + s.Lists.Count }

// ServerChange is KubeletChange for all API servers together.
func ServerChange(outages []results.Outage, e *results.Evidence) results.APIServerSample {
	var sum results.APIServerSample
	for n, all := range e.Servers() {
		reads, samples := ServerCounter(outages, n+1, all, objectReads)
		for i, span := range reads.Spans() {
			was, now := base(span, samples[i-1], samples[i]), samples[i]
			sum.Lists = *grow(&sum.Lists, &was.Lists, &now.Lists)
			sum.Gets = *grow(&sum.Gets, &was.Gets, &now.Gets)
			sum.Claims = *grow(&sum.Claims, &was.Claims, &now.Claims)
			sum.Statuses = *grow(&sum.Statuses, &was.Statuses, &now.Statuses)
			sum.Rejected += now.Rejected - was.Rejected
			growCalls(&sum.Neighbours, was.Neighbours, now.Neighbours)
		}
		_, covered := reads.Gained(math.Inf(-1), math.Inf(1))
		sum.At = max(sum.At, covered)
	}
	return sum
}

func grow(sum, was, now *results.Tally) *results.Tally {
	if now == nil {
		return sum
	}
	s, w := orZero(sum), orZero(was)
	return &results.Tally{Count: s.Count + now.Count - w.Count, Seconds: s.Seconds + now.Seconds - w.Seconds}
}

// Mean is the time that one request took on average.
func Mean(t results.Tally) float64 {
	if t.Count <= 0 {
		return 0
	}
	return t.Seconds / t.Count
}

func orZero[T any](p *T) (v T) {
	if p != nil {
		v = *p
	}
	return v
}
