package diagnose

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/podstall/podstall/internal/words"
	"github.com/podstall/podstall/reports/diagnose/read"
)

const (
	threadDumpCommand   = "py-spy dump --pid OPERATOR_PID"
	controllerLogAdvice = `Give the log of the controller, and the pod's YAML. ` +
		`With a kopf operator, "busy. lock_owner=" in either means that a lock is held.`
)

// describe says where the busy threads are.
func (p pool) describe(d *draft) {
	counts := map[string]int{}
	for _, t := range p.busy {
		var calls []string
		for _, frame := range t.Frames {
			function, _, _ := strings.Cut(frame, " ")
			if function == "_worker" || function == "run" || len(calls) == namedAtMost {
				break
			}
			calls = append(calls, d.name(function))
		}
		counts[strings.Join(calls, ", called from ")]++
	}
	stacks := slices.Sorted(maps.Keys(counts))
	for _, stack := range few(stacks) {
		d.say("The thread dump has %s in %s.", words.Count(counts[stack], "thread"), cmp.Or(stack, "a call"))
	}
}

func (q *analysis) describeLock(d *draft, t *hold, pool pool) {
	o := &q.operator
	leaked, ended := d.rule.Name == lockLeaked, o.ended(t)
	lock, owner, held := d.name(t.lock), d.name(t.owner), span(t.age())
	if t.inferred || t.created == 0 {
		held = atLeast(t.age())
	}
	d.sumUp("%s %s %s's lock in the operator for %s, and the handlers of the other pods %s it.",
		owner, either(ended, "held", "has held"), lock, held, either(ended, "kept losing to", "keep losing to"))
	if leaked {
		d.sumUp("%s's lock in the operator has leaked: %s has owned it for %s, and its own handler is refused by it.",
			lock, owner, held)
		d.ruleOut(lockHeld, "kopf runs one handler at a time for a pod, so the holder could not also be refused")
	}
	if t.created == 0 {
		d.say("The lock's owner stays the same. This operator does not log its age, so the time is that of the reports.")
	} else {
		d.say("The lock's owner and creation time stay the same. Its age at the last report was %s.", exactly(t.age()))
	}
	if t.retries > 0 {
		d.say("A waiter has been tried %s times, about every %s.", words.Number(t.retries), span(t.interval))
	} else if t.reports > 1 {
		d.say("The log has %s to take it, the last two %s apart.", words.Count(t.reports, "failure"), span(t.gap))
	}
	d.quote(t.selfReport, t.line)
	if o.patchWarnings > 0 {
		d.say(`"Patching failed with inconsistencies" is harmless: a pod's status drops the fields that kopf adds.`)
	}
	pool.describe(d)
	if !leaked {
		q.describeHolder(d, t, pool)
	}
	namespace := ""
	if p := q.findPod(read.Ref{Name: t.owner}); p != nil {
		namespace = p.Namespace
	}
	d.Check = "kubectl get pod " + d.podArg(namespace, t.owner) + " -o jsonpath='{.metadata.annotations}'"
}

// describeHolder tells a blocked call from nested retries and from a leak.
func (q *analysis) describeHolder(d *draft, t *hold, pool pool) {
	o, owner := &q.operator, d.name(t.owner)
	if o.retrying.count >= fewRequests && o.retrying.last > t.since {
		d.say("A handler is retrying a call by itself, with the lock held: the log has %s of that.",
			words.Count(o.retrying.count, "line"))
		d.quote(o.retrying.line)
	}
	if p := q.findPod(read.Ref{Name: t.owner}); p != nil && (p.Progress != nil || q.timed && p.stuck) {
		d.ruleOut(lockLeaked, "%s's own record does not report the lock as busy, so its handler has not returned", owner)
	} else if len(pool.busy) == 0 && !o.ended(t) {
		d.ask("The holder's own pod (kubectl get pod %s -o yaml) or its log lines would tell a hung call from a leak: "+
			`an absent or frozen record is a hung call, recurring "retrying after" lines are nested retries, `+
			`and "busy" under its own name is a leak.`, owner)
	}
	if len(o.threads) == 0 && !o.ended(t) {
		d.ask("A thread dump names the blocked call. Take it before a restart clears the lock: %s", threadDumpCommand)
	}
}

func (q *analysis) describeStarved(d *draft, stuck []*pod, quiet float64) {
	pool := q.operator.pool()
	d.sumUp("The operator has no thread left for its handlers: %s blocked%s.",
		either(len(pool.busy) == 1, "its only one is", "all "+words.Number(len(pool.busy))+" are"),
		either(quiet > 0, ", and no handler has returned for "+atLeast(quiet), ""))
	pool.describe(d)
	d.explain(afterStart, stuck)
	d.quote(q.operator.handledLine)
	d.ruleOut(watchSilent, "with a mute watch the threads would be free")
	d.Check = threadDumpCommand
}

func (q *analysis) describeSilent(d *draft, stuck []*pod, quiet float64) {
	pool := q.operator.pool()
	d.sumUp("The operator gets no pod events: its threads are free, yet no handler has run for %s.", atLeast(quiet))
	d.say("The thread dump has %s waiting for work, and none at work.", words.Count(pool.free, "thread"))
	d.explain(afterStart, stuck)
	d.quote(q.operator.handledLine)
	d.ruleOut(poolStarved, "%s free", either(pool.free == 1, "its thread is", "its threads are"))
	d.ruleOut(lockHeld, "no thread is in a handler, and waiters for a lock would go on retrying")
	d.Check = threadDumpCommand
}

// describeStopped is for retries that have stopped, with no dump to say why.
func (q *analysis) describeStopped(d *draft, stuck []*pod, quiet float64) {
	d.Component = "operator"
	d.sumUp("The operator's handlers have not run for %s though pods wait for them, "+
		"which fits a starved pool, a blocked call and a mute watch alike.", atLeast(quiet))
	d.explain(afterStart, stuck)
	d.quote(q.operator.handledLine)
	d.Check = threadDumpCommand
	d.ask("Give a dump of the operator's threads. All blocked means %s, and all free %s.", poolStarved, watchSilent)
}

// ruleOutStoppage is for a lock whose waiters go on trying.
func (d *draft) ruleOutStoppage(t *hold) {
	if every := cmp.Or(t.interval, t.gap); every > 0 {
		d.ruleOut(poolStarved, "handlers are retried every %s, which takes a free thread", span(every))
		d.ruleOut(watchSilent, "each retry is set off by a watch event, so the watch works")
	}
}

func (q *analysis) describeHandlers(d *draft, p *pod) {
	o := &q.operator
	for _, handler := range slices.Sorted(maps.Keys(p.Progress)) {
		record := p.Progress[handler]
		d.say("Its handler %s is unfinished after %s.", d.name(handler), words.Count(record.Retries, "attempt"))
		d.quote(record.Message)
	}
	if o.crashing.count > 0 {
		d.say("The operator logged %s in handlers.", words.Count(o.crashing.count, "exception"))
		d.quote(o.crashing.line)
	}
	o.pool().describe(d)
	if !o.logged {
		d.Next = append(d.Next, controllerLogAdvice)
	}
	if len(o.threads) == 0 {
		d.Next = append(d.Next, "If the operator is written in Python, give a dump of its threads: "+threadDumpCommand)
	} else {
		d.Next = append(d.Next, "Read the operator's code for the handler or call that is named above.")
	}
}
