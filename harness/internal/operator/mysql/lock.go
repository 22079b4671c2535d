package mysql

import (
	"slices"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/podstall/podstall/harness/internal/operator/kopf"
	"github.com/podstall/podstall/harness/results"
)

// locks holds a try-lock for each database, and records who held and who waited. There is no
// queue and no re-entry: a loser is told to come back later, even if it is the owner.
type locks struct {
	retry time.Duration
	// expiry is the age at which a lock can be taken over; 0 is never.
	expiry time.Duration

	mu           sync.Mutex
	holds, waits []*claim
	owners       map[database]*claim
	waiting      map[claimant]*claim
}

// A claimant is a handler that wants a lock for a pod.
type claimant struct {
	database database
	pod      string
	uid      types.UID
	handler  string
}

// A claim is a hold or a wait. It is open while to is zero.
type claim struct {
	claimant
	from, to time.Time
	// overlapping marks a hold that began while another holder was at work.
	overlapping, leaked bool
	refusals            []time.Time
}

func newLocks(retry, expiry time.Duration) *locks {
	return &locks{retry: retry, expiry: expiry, owners: map[database]*claim{}, waiting: map[claimant]*claim{}}
}

// try takes the lock of a pod's database, or fails temporarily.
func (l *locks) try(pod *corev1.Pod, handler string) (*claim, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	who, now := claimant{database: databaseOf(pod), pod: pod.Name, uid: pod.UID, handler: handler}, time.Now()
	if handler == onDelete {
		// The pod's other handlers will not try again.
		l.endWaits(who, now, onCreate, onEvent)
	}
	owner := l.owners[who.database]
	if owner != nil && (l.expiry == 0 || now.Sub(owner.from) < l.expiry) {
		if l.waiting[who] == nil {
			l.waiting[who] = &claim{claimant: who, from: now}
			l.waits = append(l.waits, l.waiting[who])
		}
		l.waiting[who].refusals = append(l.waiting[who].refusals, now)
		return nil, kopf.Temporary(l.retry, "%s busy. lock_owner=%s owner_context=n/a lock_created_at=%s",
			who.database.Name, owner.pod, kopf.FormatTime(owner.from))
	}
	if owner != nil && owner.leaked {
		owner.to = now
	}
	l.endWaits(who, now, handler)
	atWork := func(c *claim) bool { return c.to.IsZero() && c.database == who.database }
	hold := &claim{claimant: who, from: now, overlapping: slices.ContainsFunc(l.holds, atWork)}
	l.holds, l.owners[who.database] = append(l.holds, hold), hold
	return hold, nil
}

func (l *locks) endWaits(who claimant, now time.Time, handlers ...string) {
	for _, who.handler = range handlers {
		if wait := l.waiting[who]; wait != nil {
			wait.to = now
			delete(l.waiting, who)
		}
	}
}

// leak makes release leave the lock taken.
func (l *locks) leak(hold *claim) {
	l.mu.Lock()
	defer l.mu.Unlock()
	hold.leaked = true
}

// release frees the lock, unless another has taken it over.
func (l *locks) release(hold *claim) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.owners[hold.database] == hold {
		if hold.leaked {
			return
		}
		delete(l.owners, hold.database)
	}
	hold.to = time.Now()
}

// wipe frees every lock, as the operator's process has ended.
func (l *locks) wipe() {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, hold := range l.owners {
		hold.to = time.Now()
	}
	clear(l.owners)
}

// record returns the holds and waits as they stood at the end, in seconds from the launch.
func (l *locks) record(launch, end time.Time) *results.Operator {
	l.mu.Lock()
	defer l.mu.Unlock()
	late := func(t time.Time) bool { return t.After(end) }
	span := func(e *claim) (from float64, to *float64) {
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
