package mysql

import (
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
	overlaps     int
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
	retries  int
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
	l.waiting[who].retries++
}

func (l *ledger) granted(who claimant, overlapping bool) *entry {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.supersede(who)
	l.endWait(who)
	if overlapping {
		l.overlaps++
	}
	hold := &entry{claimant: who, from: time.Now()}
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

func (l *ledger) record(launch time.Time) *results.Operator {
	l.mu.Lock()
	defer l.mu.Unlock()
	record := &results.Operator{Holds: []results.Hold{}, Waits: []results.Wait{}, Overlaps: l.overlaps}
	for _, e := range l.holds {
		from, to := e.span(launch)
		record.Holds = append(record.Holds, results.Hold{
			Lock: e.database.Name, Pod: e.pod, PodUID: string(e.uid), Handler: e.handler, From: from, To: to,
		})
	}
	for _, e := range l.waits {
		from, to := e.span(launch)
		record.Waits = append(record.Waits, results.Wait{
			Lock: e.database.Name, Pod: e.pod, PodUID: string(e.uid), Handler: e.handler, From: from, To: to, Retries: e.retries,
		})
	}
	return record
}

func (e *entry) span(launch time.Time) (from float64, to *float64) {
	if !e.to.IsZero() {
		to = new(e.to.Sub(launch).Seconds())
	}
	return e.from.Sub(launch).Seconds(), to
}
