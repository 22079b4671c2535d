package diagnose

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/podstall/podstall/harness/results"
	"github.com/podstall/podstall/reports/diagnose/read"
)

// operatorFacts come from a kopf operator's log, its records on pods, and a
// dump of its threads. Times are Unix seconds.
type operatorFacts struct {
	// Logged is set when its log was read.
	Logged bool
	// now is the latest time in the evidence, and handled the last time at which
	// a handler was seen to return.
	now, handled float64
	HandledLine  string
	restarted    float64
	holds        map[holdKey]*hold
	// Retrying is about calls that failed, and that a handler tries again by itself.
	Retrying recurrence
	// Crashing is about handlers that ended in an exception.
	Crashing recurrence
	// PatchWarnings counts a warning that worries people and means nothing.
	PatchWarnings int
	Threads       []read.Thread
}

// A hold is one pod's possession of a lock, as those who lost to it report it.
type hold struct {
	holdKey
	// since is when it began, and until when it was last reported.
	since, until float64
	// Inferred is set when until comes from a record, which only says when the
	// next try is due.
	Inferred bool
	Reports  int
	// Retries is the highest count in a waiter's record, and interval the
	// seconds between that waiter's tries.
	Retries  int
	Interval float64
	// first is the earliest record that was seen of one waiter. Once there is a
	// later one, the interval leaves out that waiter's tries before this hold.
	first    results.HandlerProgress
	measured bool
	// Gap is the time between the last two failures of handlers.
	Gap, lastFailure float64
	waiters          []string
	// SelfReport quotes the owner, if it lost to itself.
	SelfReport string
	Line       string
}

type holdKey struct {
	Lock, Owner string
	// Created is zero for operators that do not say, which leaves only a lower bound.
	Created float64
}

// maxWaiters is more pods than a database cluster has.
const maxWaiters = 16

func (t *hold) Age() float64 { return max(t.until-t.since, 0) }

type recurrence struct {
	Count int
	last  float64
	Line  string
}

func (r *recurrence) add(at float64, line string) {
	if r.Count++; r.Line == "" {
		r.Line = read.Quote(line)
	}
	r.last = later(r.last, at)
}

func (o *operatorFacts) see(at float64) { o.now = later(o.now, at) }

// add takes what the operator said, and a line that quotes it.
func (o *operatorFacts) add(said *read.OperatorLine, line string) {
	at := said.At
	o.Logged = o.Logged || said.Logged
	o.see(at)
	if said.Returned && at >= o.handled {
		o.handled, o.HandledLine = at, read.Quote(line)
	}
	switch {
	case said.Start:
		o.restarted = later(o.restarted, at)
	case said.Exception:
		o.Crashing.add(at, line)
	case said.Retry:
		o.Retrying.add(at, line)
	case said.PatchWarning:
		o.PatchWarnings++
	}
	t := o.holdOf(said.Busy, said.Pod, line)
	if t == nil {
		return
	}
	if t.addRecord(said.Record); math.IsNaN(at) {
		return
	}
	// A waiter that was silent for this long has had the lock, and lost it again.
	if t.Created == 0 && (t.since == 0 || at-t.until > longHold) {
		t.since, t.Reports = at, 0
	}
	if t.Inferred || at > t.until {
		t.until, t.Inferred = at, false
	}
	if said.Returned {
		if t.Reports++; t.lastFailure > 0 {
			t.Gap = at - t.lastFailure
		}
		t.lastFailure, t.Line = at, read.Quote(line)
	}
}

// addRecords takes the progress that kopf keeps on a pod.
func (o *operatorFacts) addRecords(p *pod) {
	for _, handler := range slices.Sorted(maps.Keys(p.Progress)) {
		record := p.Progress[handler]
		if t := o.holdOf(read.BusyIn(record.Message), p.Name, p.Name+": "+handler+": "+record.Message); t != nil {
			t.addRecord(record)
		}
	}
}

func (o *operatorFacts) longestFirst() []*hold {
	return slices.SortedFunc(maps.Values(o.holds), func(a, b *hold) int {
		return cmp.Or(cmp.Compare(b.Age(), a.Age()), cmp.Compare(a.Lock, b.Lock), cmp.Compare(a.Created, b.Created),
			cmp.Compare(a.Owner, b.Owner))
	})
}

// operated reports whether the evidence has a kopf operator at work on a pod.
// What holds that up is the cause, and its gate or finalizer only the symptom.
func (f *facts) operated(p *pod) bool { return p.Progress != nil || f.Operator.Logged }

// holdOf returns the hold that a pod, which may be unknown, lost to; or nil.
func (o *operatorFacts) holdOf(busy *read.Busy, pod, line string) *hold {
	if busy == nil {
		return nil
	}
	t := o.holds[holdKey{busy.Lock, busy.Owner, busy.Since}]
	if t == nil {
		if len(o.holds) >= maxEntries {
			for _, short := range o.longestFirst()[maxEntries/10:] {
				delete(o.holds, short.holdKey)
			}
		}
		key := holdKey{strings.Clone(busy.Lock), strings.Clone(busy.Owner), busy.Since}
		t = &hold{holdKey: key, since: busy.Since, Line: read.Quote(line)}
		o.holds[t.holdKey] = t
	}
	if pod == t.Owner && t.SelfReport == "" {
		t.SelfReport = read.Quote(line)
	} else if pod != "" && pod != t.Owner && len(t.waiters) < maxWaiters && !slices.Contains(t.waiters, pod) {
		t.waiters = append(t.waiters, strings.Clone(pod))
	}
	return t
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
		t.first = r
	case r.Started == t.first.Started && tries > 0 && due > firstDue:
		t.Interval, t.measured = (due-firstDue)/float64(tries), true
	}
	if r.Retries > t.Retries && !t.measured {
		t.Interval = interval
	}
	t.Retries = max(t.Retries, r.Retries)
	if tried := due - interval; t.until == 0 || tried > t.until+2*futileTries*interval {
		t.until, t.Inferred = tried, true
	}
}
