package diagnose

import "github.com/podstall/podstall/harness/results"

// kubeletChange returns how much a kubelet's counters grew over the samples,
// across restarts. At becomes the time that they cover.
func kubeletChange(samples []results.KubeletSample) results.KubeletSample {
	var sum results.KubeletSample
	for i := 1; i < len(samples); i++ {
		was, now := samples[i-1], samples[i]
		sum.At += now.At - was.At
		if restarted(was.Born, now.Born) {
			was = results.KubeletSample{}
		}
		sum.Requests = grow(sum.Requests, was.Requests, now.Requests)
		sum.Limiter = grow(sum.Limiter, was.Limiter, now.Limiter)
		sum.Fetches = grow(sum.Fetches, was.Fetches, now.Fetches)
		sum.Claims = grow(sum.Claims, was.Claims, now.Claims)
		sum.Rejected += now.Rejected - was.Rejected
		if now.CPUSeconds != nil {
			sum.CPUSeconds = new(orZero(sum.CPUSeconds) + *now.CPUSeconds - orZero(was.CPUSeconds))
		}
		sum.Mounted = now.Mounted
	}
	return sum
}

// serverChange is kubeletChange for an API server. Behind a load balancer each
// sample may come from another process, so only pairs from one process count.
func serverChange(samples []results.APIServerSample) results.APIServerSample {
	var sum results.APIServerSample
	for i := 1; i < len(samples); i++ {
		was, now := samples[i-1], samples[i]
		if restarted(was.Born, now.Born) {
			continue
		}
		sum.At += now.At - was.At
		sum.Lists = *grow(&sum.Lists, &was.Lists, &now.Lists)
		sum.Gets = *grow(&sum.Gets, &was.Gets, &now.Gets)
		sum.Claims = *grow(&sum.Claims, &was.Claims, &now.Claims)
		sum.Statuses = *grow(&sum.Statuses, &was.Statuses, &now.Statuses)
		sum.Rejected += now.Rejected - was.Rejected
	}
	return sum
}

// restarted allows for the rounding of a start time that is derived from the
// boot time at each scrape.
func restarted(was, now float64) bool { return now > was+1.5 || now < was-1.5 }

func grow(sum, was, now *results.Tally) *results.Tally {
	if now == nil {
		return sum
	}
	s, w := orZero(sum), orZero(was)
	return &results.Tally{Count: s.Count + now.Count - w.Count, Seconds: s.Seconds + now.Seconds - w.Seconds}
}

func mean(t results.Tally) float64 {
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

// growth returns what a counter gained, and in how long, over the readings that
// span a time.
func growth(counter []results.Reading, from, to float64) (gained, elapsed float64) {
	for i := 1; i < len(counter); i++ {
		// A counter falls when its process restarts.
		if was, now := counter[i-1], counter[i]; now.At > from && was.At < to && now.Value >= was.Value {
			gained, elapsed = gained+now.Value-was.Value, elapsed+now.At-was.At
		}
	}
	return gained, elapsed
}

func rate(counter []results.Reading, from, to float64) (perSecond float64, ok bool) {
	gained, elapsed := growth(counter, from, to)
	return gained / elapsed, elapsed > 0
}

func peak(readings []results.Reading) (most float64) {
	for _, r := range readings {
		most = max(most, r.Value)
	}
	return most
}
