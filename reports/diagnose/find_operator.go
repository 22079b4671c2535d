package diagnose

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"github.com/podstall/podstall/reports/diagnose/internal/rule"
	"github.com/podstall/podstall/reports/diagnose/read"
)

const (
	lockHeld, lockLeaked     = "operator-lock-held", "operator-lock-leaked"
	poolStarved, watchSilent = "operator-pool-starved", "operator-silent"

	// longHold is too long for any handler to hold a lock, whatever else is known.
	longHold = 120
	// A shorter hold counts when it outlasts this many of a waiter's tries.
	futileTries = 5
	// smallestPool is the fewest threads that kopf gets: the CPUs and four. Python
	// starts them on demand, so fewer that are all busy need not be a full pool.
	smallestPool = 5
	// longestRetry is the longest pause that the operator's handlers ask for.
	longestRetry = 30
)

// A lockFigures is a hold, and what tells a blocked call from nested retries and from a leak.
type lockFigures struct {
	*hold
	// Holder is nil if the input lacks the owner's pod. Inside is set when its handler is seen not to have returned.
	Holder                          *pod
	Ended, Inside, Nested, Retrying bool
}

// findOperator names what keeps a kopf operator from opening readiness gates.
func findOperator(f *facts) (claims []*claim) {
	o := &f.Operator
	pods := where(f.waiting, func(p *pod) bool {
		return p.stuckIn(afterStart) && (p.Progress != nil || p.Gates != nil || p.Finalizers != nil) ||
			o.Logged && p.forReady >= slowAfter
	})
	if f.allPods && len(pods) == 0 {
		return nil
	}
	slices.SortStableFunc(pods, func(a, b *pod) int { return cmp.Compare(b.waitIn(afterStart), a.waitIn(afterStart)) })
	stuck := where(pods, func(p *pod) bool { return p.Stuck })
	quiet, stopped := o.stopped(stuck)
	add := func(name string, pods []*pod, seconds float64) *claim {
		c := f.claim(name, byError, "").on(rule.Readiness, pods)
		c.seconds, c.standalone, claims = seconds, true, append(claims, c)
		return c
	}
	blamed := map[string]bool{}
	for _, t := range o.longestFirst() {
		if blamed[t.Lock] || len(blamed) >= maxNodes || !o.overstays(t, pods) {
			continue
		}
		blamed[t.Lock] = true
		name, holder, ended := lockHeld, f.findPod(read.Ref{Name: t.Owner}), o.ended(t)
		if t.SelfReport != "" {
			name = lockLeaked
		}
		// The lock has the name of the database cluster, and so do its pods.
		c := add(name, where(pods, func(p *pod) bool {
			ours := strings.HasPrefix(p.Name, t.Lock+"-") || p.Name == t.Owner || slices.Contains(t.waiters, p.Name)
			return ours && (p.Stuck || p.forReady >= t.Age()/2 && ended)
		}), max(t.Age(), 1))
		c.subject, c.lastSeen = t.Lock, moment{cmp.Or(t.until, math.NaN()), 1}
		c.words(name, lockFigures{
			hold: t, Holder: holder, Ended: ended, Retrying: !stopped,
			Inside: holder != nil && (holder.Progress != nil || holder.timed && holder.Stuck),
			Nested: o.Retrying.Count >= fewRequests && o.Retrying.last > t.since,
		})
	}
	switch busy, free := o.Busy(), o.Free(); {
	case busy > 0 && free == 0 && (stopped || !o.Logged && len(stuck) == 0 && busy >= smallestPool):
		// A lock may be what pinned the threads, but now every handler waits.
		seconds := quiet
		for _, c := range claims {
			seconds = max(seconds, c.seconds)
		}
		add(poolStarved, stuck, seconds+1).words(poolStarved, quiet)
	case stopped && busy == 0 && free > 0:
		add(watchSilent, stuck, max(quiet, stuck[0].waitIn(afterStart))).words(watchSilent, quiet)
	case stopped && busy == 0 && claims == nil:
		add("unknown-operator", stuck, 0).words("unknown-operator", quiet)
	}
	return claims
}

// ended reports whether the lock is known to have changed hands since.
func (o *operatorFacts) ended(t *hold) bool {
	for _, other := range o.holds {
		if other.Lock == t.Lock && other.since > t.since {
			return true
		}
	}
	// Its waiters would have spoken up by now, had they not got it.
	return o.restarted > t.until || !t.Inferred && o.handled > t.until+futileTries*max(t.Interval, t.Gap, 1)
}

// overstays tells a stall from the queueing that any lock causes.
func (o *operatorFacts) overstays(t *hold, pods []*pod) bool {
	if t.Age() >= longHold {
		return true
	}
	retried := t.Interval > 0 && t.Age() >= futileTries*t.Interval
	reported := t.Reports >= 2*futileTries && t.Age() >= 2*slowAfter
	if !retried && !reported {
		return false
	}
	if len(pods) == 0 || !pods[0].timed {
		return !o.ended(t)
	}
	stuck := slices.ContainsFunc(pods, func(p *pod) bool { return p.Stuck })
	return t.Age() >= pods[0].waitIn(afterStart)/2 || stuck && !o.ended(t)
}

// stopped reports whether handlers have ceased to run though pods wait for
// them, and for how long.
func (o *operatorFacts) stopped(stuck []*pod) (quiet float64, stopped bool) {
	last, allowed, owed := o.handled, 0.0, false
	for _, p := range stuck {
		for _, record := range p.Progress {
			if due, interval, ok := read.Schedule(record); ok {
				last, allowed, owed = max(last, due), max(allowed, interval), true
			}
		}
	}
	if !owed {
		// With no record there is no retry to miss, only a first call that never came.
		if len(stuck) == 0 || !o.Logged || stuck[0].waitIn(afterStart) == 0 {
			return 0, false
		}
		last, allowed = max(last, o.now-stuck[0].waitIn(afterStart)), slowAfter
	}
	quiet = o.now - last
	return quiet, quiet >= max(slowAfter, 2*min(allowed, longestRetry))
}

func (o *operatorFacts) pool(free bool) []read.Thread {
	return where(o.Threads, func(t read.Thread) bool { return t.InPool && t.Free() == free })
}

// Free counts the handlers' threads that wait for work.
func (o *operatorFacts) Free() int { return len(o.pool(true)) }

// Busy counts the threads that are in a handler.
func (o *operatorFacts) Busy() int { return len(o.pool(false)) }

// Stacks holds the innermost functions of the busy threads, grouped where they agree.
func (o *operatorFacts) Stacks() [][][]string {
	alike := map[string][][]string{}
	for _, t := range o.pool(false) {
		calls := mapped(few(t.Frames), func(frame string) string { return strings.Fields(frame)[0] })
		if i := slices.IndexFunc(calls, func(call string) bool { return call == "_worker" || call == "run" }); i >= 0 {
			calls = calls[:i]
		}
		key := strings.Join(calls, " ")
		alike[key] = append(alike[key], calls)
	}
	return few(inOrder(alike))
}
