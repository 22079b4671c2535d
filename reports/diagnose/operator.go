package diagnose

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/podstall/podstall/reports/diagnose/read"
)

const (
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

// operators names what keeps a kopf operator from opening readiness gates.
func (q *analysis) operators() {
	o := &q.operator
	pods := where(q.waiting, func(p *pod) bool {
		return p.stuckIn(afterStart) && (p.Progress != nil || p.Gates != nil || p.Finalizers != nil) || o.logged && p.forReady >= slowAfter
	})
	if q.timed && len(pods) == 0 {
		return
	}
	slices.SortStableFunc(pods, func(a, b *pod) int { return cmp.Compare(b.waitIn(afterStart), a.waitIn(afterStart)) })
	for _, p := range q.waiting {
		if p.Progress == nil {
			continue
		}
		for _, handler := range slices.Sorted(maps.Keys(p.Progress)) {
			record := p.Progress[handler]
			if t := o.holdOf(read.BusyIn(record.Message), p.Name, read.Quote(p.Name+": "+handler+": "+record.Message)); t != nil {
				t.addRecord(record)
			}
		}
	}
	stuck := where(pods, func(p *pod) bool { return p.stuck })
	quiet, stopped := o.stopped(stuck)
	pool := o.pool()
	from := len(q.drafts)

	blamed := map[string]bool{}
	for _, t := range o.longestFirst() {
		if !blamed[t.lock] && len(blamed) < maxNodes && q.overstays(t, pods) {
			blamed[t.lock] = true
			name := lockHeld
			if t.selfReport != "" {
				name = lockLeaked
			}
			d := q.find(name, "", max(t.age(), 1))
			q.describeLock(d, t, pool)
			if !stopped {
				d.ruleOutStoppage(t)
			}
			// The lock has the name of the database cluster, and so do its pods.
			d.explain(afterStart, where(pods, func(p *pod) bool {
				ours := strings.HasPrefix(p.Name, t.lock+"-") || p.Name == t.owner || slices.Contains(t.waiters, p.Name)
				return ours && (p.stuck || p.forReady >= t.age()/2 && o.ended(t))
			}))
		}
	}
	switch full := len(pool.busy) > 0 && pool.free == 0; {
	case full && (stopped || !o.logged && len(stuck) == 0 && len(pool.busy) >= smallestPool):
		// A lock may be what pinned the threads, but now every handler waits.
		weight := quiet
		for _, d := range q.drafts[from:] {
			weight = max(weight, d.Weight)
		}
		q.describeStarved(q.find(poolStarved, "", weight+1), stuck, quiet)
	case stopped && pool.free > 0 && len(pool.busy) == 0:
		q.describeSilent(q.find(watchSilent, "", max(quiet, stuck[0].waitIn(afterStart))), stuck, quiet)
	case stopped && len(q.drafts) == from && len(pool.busy) == 0:
		q.describeStopped(q.find(unknown, "", 0), stuck, quiet)
	}
}

func (o *operatorFacts) longestFirst() []*hold {
	return slices.SortedFunc(maps.Values(o.holds), func(a, b *hold) int {
		return cmp.Or(cmp.Compare(b.age(), a.age()), cmp.Compare(a.lock, b.lock), cmp.Compare(a.created, b.created), cmp.Compare(a.owner, b.owner))
	})
}

// ended reports whether the lock is known to have changed hands since.
func (o *operatorFacts) ended(t *hold) bool {
	if o.restarted > t.until {
		return true
	}
	for _, other := range o.holds {
		if other.lock == t.lock && other.since > t.since {
			return true
		}
	}
	// Its waiters would have spoken up by now, had they not got it.
	return !t.inferred && o.handled > t.until+futileTries*max(t.interval, t.gap, 1)
}

// overstays tells a stall from the queueing that any lock causes.
func (q *analysis) overstays(t *hold, pods []*pod) bool {
	if t.age() >= longHold {
		return true
	}
	retried := t.interval > 0 && t.age() >= futileTries*t.interval
	reported := t.reports >= 2*futileTries && t.age() >= 2*slowAfter
	if !retried && !reported {
		return false
	}
	if q.timed && t.age() >= pods[0].waitIn(afterStart)/2 {
		return true
	}
	return !q.operator.ended(t) && (!q.timed || slices.ContainsFunc(pods, func(p *pod) bool { return p.stuck }))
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
		if len(stuck) == 0 || !o.logged || stuck[0].waitIn(afterStart) == 0 {
			return 0, false
		}
		last, allowed = max(last, o.now-stuck[0].waitIn(afterStart)), slowAfter
	}
	quiet = o.now - last
	return quiet, quiet >= max(slowAfter, 2*min(allowed, longestRetry))
}

// A pool is the state of the handlers' threads.
type pool struct {
	free int
	busy []read.Thread
}

func (o *operatorFacts) pool() (p pool) {
	for _, t := range o.threads {
		if t.InPool && t.Free() {
			p.free++
		} else if t.InPool {
			p.busy = append(p.busy, t)
		}
	}
	return p
}
