package mysql

import (
	"slices"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/podstall/podstall/harness/results"
)

// A ledger records who held each lock and who waited for it.
type ledger struct {
	mu           sync.Mutex
	holds, waits []*entry
	waiting      map[claimant]*entry
}

// A claimant is a handler that wants a lock for a pod.
type claimant struct {
	database database
	pod      string
	uid      types.UID
	handler  string
}

// An entry is a hold or a wait. It is open while to is zero.
type entry struct {
	claimant
	from, to time.Time
	// overlapping marks a hold that began while another holder was at work.
	overlapping bool
	refusals    []time.Time
}

func newLedger() *ledger { return &ledger{waiting: map[claimant]*entry{}} }

func (l *ledger) refused(who claimant) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.supersede(who)
	if l.waiting[who] == nil {
		l.waiting[who] = &entry{claimant: who, from: time.Now()}
		l.waits = append(l.waits, l.waiting[who])
	}
	l.waiting[who].refusals = append(l.waiting[who].refusals, time.Now())
}

func (l *ledger) granted(who claimant, overlapping bool) *entry {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.supersede(who)
	l.endWait(who)
	hold := &entry{claimant: who, from: time.Now(), overlapping: overlapping}
	l.holds = append(l.holds, hold)
	return hold
}

// supersede ends a pod's other waits once it is being deleted: those handlers
// will not try again.
func (l *ledger) supersede(who claimant) {
	if who.handler == onDelete {
		for _, who.handler = range []string{onCreate, onEvent} {
			l.endWait(who)
		}
	}
}

func (l *ledger) endWait(who claimant) {
	if wait := l.waiting[who]; wait != nil {
		wait.to = time.Now()
		delete(l.waiting, who)
	}
}

func (l *ledger) end(hold *entry) {
	l.mu.Lock()
	defer l.mu.Unlock()
	hold.to = time.Now()
}

// record returns the ledger as it stood at the end, in seconds from the launch.
func (l *ledger) record(launch, end time.Time) *results.Operator {
	l.mu.Lock()
	defer l.mu.Unlock()
	late := func(t time.Time) bool { return t.After(end) }
	span := func(e *entry) (from float64, to *float64) {
		if !e.to.IsZero() && !late(e.to) {
			to = new(e.to.Sub(launch).Seconds())
		}
		return e.from.Sub(launch).Seconds(), to
	}
	record := &results.Operator{Holds: []results.Hold{}, Waits: []results.Wait{}}
	for _, e := range l.holds {
		if late(e.from) {
			break
		}
		from, to := span(e)
		record.Holds = append(record.Holds, results.Hold{
			Lock: e.database.Name, Pod: e.pod, PodUID: string(e.uid), Handler: e.handler, From: from, To: to,
		})
		if e.overlapping {
			record.Overlaps++
		}
	}
	for _, e := range l.waits {
		if late(e.from) {
			break
		}
		from, to := span(e)
		record.Waits = append(record.Waits, results.Wait{
			Lock: e.database.Name, Pod: e.pod, PodUID: string(e.uid), Handler: e.handler, From: from, To: to,
			Retries: len(slices.DeleteFunc(slices.Clone(e.refusals), late)),
		})
	}
	return record
}
