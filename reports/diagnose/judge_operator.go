package diagnose

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
)

const (
	// longTenure is too long for any handler to hold a lock, whatever else is known.
	longTenure = 120
	// A shorter tenure counts when it outlasts this many of a waiter's tries.
	futileTries = 5
	// smallestPool is the fewest threads that kopf gets: the CPUs and four. Python
	// starts them on demand, so fewer that are all busy need not be a full pool.
	smallestPool = 5

	threadDumpCommand = "py-spy dump --pid OPERATOR_PID"
)

// judgeOperator names what keeps a kopf operator from opening readiness gates.
func (q *inquiry) judgeOperator() {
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
			if t := o.tenureIn(record.Message, p.Name, clip(p.Name+": "+handler+": "+record.Message)); t != nil {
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
			q.findLock(t, pods, pool, stopped)
		}
	}
	switch full := len(pool.busy) > 0 && pool.free == 0; {
	case full && (stopped || !o.logged && len(stuck) == 0 && len(pool.busy) >= smallestPool):
		// A lock may be what pinned the threads, but now every handler waits.
		weight := quiet
		for _, d := range q.drafts[from:] {
			weight = max(weight, d.weight)
		}
		q.findStarved(stuck, pool, quiet, weight+1)
	case stopped && pool.free > 0 && len(pool.busy) == 0:
		q.findSilent(stuck, pool, quiet)
	case stopped && len(q.drafts) == from && len(pool.busy) == 0:
		q.findStopped(stuck, quiet)
	}
}

func (o *operatorFacts) longestFirst() []*tenure {
	return slices.SortedFunc(maps.Values(o.tenures), func(a, b *tenure) int {
		return cmp.Or(cmp.Compare(b.age(), a.age()), cmp.Compare(a.lock, b.lock), cmp.Compare(a.created, b.created), cmp.Compare(a.owner, b.owner))
	})
}

// ended reports whether the lock is known to have changed hands since.
func (o *operatorFacts) ended(t *tenure) bool {
	if o.restarted > t.until {
		return true
	}
	for _, other := range o.tenures {
		if other.lock == t.lock && other.since > t.since {
			return true
		}
	}
	// Its waiters would have spoken up by now, had they not got it.
	return !t.inferred && o.handled > t.until+futileTries*max(t.interval, t.gap, 1)
}

// overstays tells a stall from the queueing that any lock causes.
func (q *inquiry) overstays(t *tenure, pods []*pod) bool {
	if t.age() >= longTenure {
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
	last, patience, owed := o.handled, 0.0, false
	for _, p := range stuck {
		for _, record := range p.Progress {
			if due, interval, ok := schedule(record); ok {
				last, patience, owed = max(last, due), max(patience, interval), true
			}
		}
	}
	if !owed {
		// With no record there is no retry to miss, only a first call that never came.
		if len(stuck) == 0 || !o.logged || stuck[0].waitIn(afterStart) == 0 {
			return 0, false
		}
		last, patience = max(last, o.now-stuck[0].waitIn(afterStart)), slowAfter
	}
	quiet = o.now - last
	return quiet, quiet >= max(slowAfter, 2*min(patience, 30))
}

// A pool is the state of the handlers' threads.
type pool struct {
	free int
	busy []thread
}

func (o *operatorFacts) pool() (p pool) {
	for _, t := range o.threads {
		if t.inPool && t.free() {
			p.free++
		} else if t.inPool {
			p.busy = append(p.busy, t)
		}
	}
	return p
}

// describe says where the busy threads are.
func (p pool) describe(d *draft) {
	counts := map[string]int{}
	for _, t := range p.busy {
		var calls []string
		for _, frame := range t.frames {
			function, _, _ := strings.Cut(frame, " ")
			if function == "_worker" || function == "run" || len(calls) == namedAtMost {
				break
			}
			calls = append(calls, d.name(function))
		}
		counts[strings.Join(calls, ", called from ")]++
	}
	stacks := slices.Sorted(maps.Keys(counts))
	for _, stack := range stacks[:min(len(stacks), namedAtMost)] {
		d.say("The thread dump has %s in %s.", some(counts[stack], "thread"), cmp.Or(stack, "a call"))
	}
}

func (q *inquiry) findLock(t *tenure, pods []*pod, pool pool, stopped bool) {
	o := &q.operator
	leaked, ended := t.selfReport != "", o.ended(t)
	cause := OperatorLockHeld
	if leaked {
		cause = OperatorLockLeaked
	}
	d := q.find(cause, "operator", "", max(t.age(), 1))
	lock, owner, held := d.name(t.lock), d.name(t.owner), span(t.age())
	if t.inferred {
		held = atLeast(t.age())
	}
	d.Summary = fmt.Sprintf("%s %s %s's lock in the operator for %s, and the handlers of the other pods %s it.",
		owner, pick(ended, "held", "has held"), lock, held, pick(ended, "kept losing to", "keep losing to"))
	if leaked {
		d.Summary = fmt.Sprintf("%s's lock in the operator has leaked: it has stood in %s's name for %s, and %s's own handler is refused by it.", lock, owner, held, owner)
		d.ruleOut(OperatorLockHeld, "kopf runs one handler at a time for a pod, so one that held the lock could not also be refused")
	}
	d.say("The lock's owner and creation time stay the same, and its age at the last report was %s.", exactly(t.age()))
	every := cmp.Or(t.interval, t.gap)
	if t.retries > 0 {
		d.say("A waiter has been tried %s times, about every %s.", whole(t.retries), span(t.interval))
	} else if t.reports > 1 {
		d.say("The log has %s to take it, the last two %s apart.", some(t.reports, "failure"), span(t.gap))
	}
	d.quote(t.selfReport, t.line)
	if every > 0 && !stopped {
		d.ruleOut(OperatorPoolStarved, "handlers are retried every %s, which takes a free thread", span(every))
		d.ruleOut(OperatorSilent, "each retry is set off by a watch event, so the watch works")
	}
	if o.patchWarnings > 0 {
		d.say(`The warning "Patching failed with inconsistencies" is harmless: a pod's status drops the fields that kopf mirrors into it.`)
	}
	pool.describe(d)
	if !leaked {
		q.describeHolder(d, t, pool)
	}
	// The lock has the name of the database cluster, and so do its pods.
	d.explain(afterStart, where(pods, func(p *pod) bool {
		ours := strings.HasPrefix(p.Name, t.lock+"-") || p.Name == t.owner || slices.Contains(t.waiters, p.Name)
		return ours && (p.stuck || p.forReady >= t.age()/2 && ended)
	}))
	namespace := ""
	if p := q.pods[t.owner]; p != nil {
		namespace = p.Namespace
	}
	d.Check = "kubectl get pod " + d.podArg(namespace, t.owner) + " -o jsonpath='{.metadata.annotations}'"
}

// describeHolder tells a blocked call from nested retries and from a leak.
func (q *inquiry) describeHolder(d *draft, t *tenure, pool pool) {
	o, owner := &q.operator, d.name(t.owner)
	if o.retrying.count >= fewRequests && o.retrying.last > t.since {
		d.say("A handler is retrying a call by itself, which it does with the lock held: the log has %s of that.", some(o.retrying.count, "line"))
		d.quote(o.retrying.line)
	}
	if p := q.pods[t.owner]; p != nil && (p.Progress != nil || q.timed && p.stuck) {
		d.ruleOut(OperatorLockLeaked, "%s's own record does not report the lock as busy, so its handler has not come back", owner)
	} else if len(pool.busy) == 0 && !o.ended(t) {
		d.Next = append(d.Next, fmt.Sprintf(`The holder's own pod (kubectl get pod %s -o yaml) or its lines in the log would tell a hung call from a leak: `+
			`a record that is absent or frozen is a hung call, recurring "retrying after" lines are nested retries, and "busy" under its own name is a leak.`, owner))
	}
	if len(o.threads) == 0 && !o.ended(t) {
		d.Next = append(d.Next, "A thread dump names the blocked call. Take it before any restart, which wipes the lock: "+threadDumpCommand)
	}
}

func (q *inquiry) findStarved(stuck []*pod, pool pool, quiet, weight float64) {
	d := q.find(OperatorPoolStarved, "operator", "", weight)
	d.Summary = "The operator has no thread left for its handlers: " + pick(len(pool.busy) == 1, "its only one is", "all "+whole(len(pool.busy))+" are") + " blocked"
	d.Summary += pick(quiet > 0, ", and no handler has returned for "+atLeast(quiet)+".", ".")
	pool.describe(d)
	d.explain(afterStart, stuck)
	d.quote(q.operator.handledLine)
	d.ruleOut(OperatorSilent, "with a mute watch the threads would be free")
	d.Check = threadDumpCommand
}

func (q *inquiry) findSilent(stuck []*pod, pool pool, quiet float64) {
	d := q.find(OperatorSilent, "operator", "", max(quiet, stuck[0].waitIn(afterStart)))
	d.Summary = fmt.Sprintf("The operator no longer hears of its pods: its threads are free, yet no handler has run for %s.", atLeast(quiet))
	d.say("The thread dump has %s waiting for work, and none at work.", some(pool.free, "thread"))
	d.explain(afterStart, stuck)
	d.quote(q.operator.handledLine)
	d.ruleOut(OperatorPoolStarved, "%s free", pick(pool.free == 1, "its thread is", "its threads are"))
	d.ruleOut(OperatorLockHeld, "no thread is in a handler, and waiters for a lock would go on retrying")
	d.Check = threadDumpCommand
}

// findStopped is for retries that have stopped, with no dump to say why.
func (q *inquiry) findStopped(stuck []*pod, quiet float64) {
	d := q.find(Unknown, "operator", "", 0)
	d.Summary = fmt.Sprintf("The operator's handlers have not run for %s though pods wait for them, which fits a starved pool, a blocked call and a mute watch alike.", atLeast(quiet))
	d.explain(afterStart, stuck)
	d.quote(q.operator.handledLine)
	d.Check = threadDumpCommand
	d.Next = []string{"Give a dump of the operator's threads: if all are blocked it is operator-pool-starved, and if all are free it is operator-silent."}
}
