package diagnose

import (
	"math"
	"slices"
	"strings"

	"github.com/podstall/podstall/harness/results"
	"github.com/podstall/podstall/reports/diagnose/read"
)

// operatorFacts come from a kopf operator's log, its records on pods, and a
// dump of its threads. Times are Unix seconds.
type operatorFacts struct {
	// logged is set when its log was read.
	logged bool
	// now is the latest time in the evidence, and handled the last time at which
	// a handler was seen to return.
	now, handled float64
	handledLine  string
	restarted    float64
	holds        map[holdKey]*hold
	// retrying is about calls that failed, and that a handler tries again by itself.
	retrying recurrence
	// crashing is about handlers that ended in an exception.
	crashing recurrence
	// patchWarnings counts a warning that worries people and means nothing.
	patchWarnings int
	threads       []read.Thread
}

// A hold is one pod's possession of a lock, as those who lost to it report it.
type hold struct {
	holdKey
	// since is when it began, and until when it was last reported.
	since, until float64
	// inferred is set when until comes from a record, which only says when the
	// next try is due.
	inferred bool
	reports  int
	// retries is the highest count in a waiter's record, and interval the
	// seconds between that waiter's tries.
	retries  int
	interval float64
	// first is the earliest record that was seen of one waiter. Once there is a
	// later one, the interval leaves out that waiter's tries before this hold.
	first    results.HandlerProgress
	measured bool
	// gap is the time between the last two failures of handlers.
	gap, lastFailure float64
	waiters          []string
	// selfReport quotes the owner, if it lost to itself.
	selfReport string
	line       string
}

type holdKey struct {
	lock, owner string
	// created is zero for operators that do not say, which leaves only a lower bound.
	created float64
}

// maxWaiters is more pods than a database cluster has.
const maxWaiters = 16

func (t *hold) age() float64 { return max(t.until-t.since, 0) }

type recurrence struct {
	count int
	last  float64
	line  string
}

func (r *recurrence) add(at float64, line string) {
	if r.count++; r.line == "" {
		r.line = read.Quote(line)
	}
	r.last = later(r.last, at)
}

// later is max, but for times that may be NaN.
func later(a, b float64) float64 {
	if b > a {
		return b
	}
	return a
}

func (o *operatorFacts) see(at float64) { o.now = later(o.now, at) }

// add takes what the operator said, and a line that quotes it.
func (o *operatorFacts) add(said read.OperatorLine, line string) {
	at := said.At
	o.logged = o.logged || said.Logged
	o.see(at)
	if said.Returned && at >= o.handled {
		o.handled, o.handledLine = at, read.Quote(line)
	}
	switch {
	case said.Start:
		o.restarted = later(o.restarted, at)
	case said.Exception:
		o.crashing.add(at, line)
	case said.Retry:
		o.retrying.add(at, line)
	case said.PatchWarning:
		o.patchWarnings++
	}
	t := o.holdOf(said.Busy, said.Pod, line)
	if t == nil {
		return
	}
	if t.addRecord(said.Record); math.IsNaN(at) {
		return
	}
	// A waiter that was silent for this long has had the lock, and lost it again.
	if t.created == 0 && (t.since == 0 || at-t.until > longHold) {
		t.since, t.reports = at, 0
	}
	t.until, t.inferred = max(at, t.reported()), false
	if said.Returned {
		if t.reports++; t.lastFailure > 0 {
			t.gap = at - t.lastFailure
		}
		t.lastFailure, t.line = at, read.Quote(line)
	}
}

// holdOf returns the hold that a pod, which may be unknown, lost to; or nil.
func (o *operatorFacts) holdOf(busy *read.Busy, pod, line string) *hold {
	if busy == nil {
		return nil
	}
	t := o.holds[holdKey{busy.Lock, busy.Owner, busy.Since}]
	if t == nil {
		if o.holds == nil || len(o.holds) >= maxEntries {
			o.keepLongest()
		}
		t = &hold{holdKey: holdKey{strings.Clone(busy.Lock), strings.Clone(busy.Owner), busy.Since}, since: busy.Since, line: read.Quote(line)}
		o.holds[t.holdKey] = t
	}
	if pod == t.owner && t.selfReport == "" {
		t.selfReport = read.Quote(line)
	} else if pod != "" && pod != t.owner && len(t.waiters) < maxWaiters && !slices.Contains(t.waiters, pod) {
		t.waiters = append(t.waiters, strings.Clone(pod))
	}
	return t
}

func (t *hold) reported() float64 {
	if t.inferred {
		return 0
	}
	return t.until
}

func (o *operatorFacts) keepLongest() {
	longest := o.longestFirst()
	o.holds = map[holdKey]*hold{}
	for _, t := range longest[:len(longest)/10] {
		o.holds[t.holdKey] = t
	}
}

func (t *hold) addRecord(r results.HandlerProgress) {
	due, interval, ok := read.Schedule(r)
	if !ok {
		return
	}
	if t.since == 0 {
		// A waiter's tries are all that is known of the lock's age.
		t.since = due - interval*float64(max(r.Retries, 1))
	}
	firstDue, _, _ := read.Schedule(t.first)
	switch tries := r.Retries - t.first.Retries; {
	case t.first.Started == "":
		t.first = results.HandlerProgress{Started: strings.Clone(r.Started), Delayed: strings.Clone(r.Delayed), Retries: r.Retries}
	case r.Started == t.first.Started && tries > 0 && due > firstDue:
		t.interval, t.measured = (due-firstDue)/float64(tries), true
	}
	if r.Retries > t.retries && !t.measured {
		t.interval = interval
	}
	t.retries = max(t.retries, r.Retries)
	if tried := due - interval; t.until == 0 || tried > t.until+2*futileTries*interval {
		t.until, t.inferred = tried, true
	}
}
