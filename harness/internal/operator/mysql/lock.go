package mysql

import (
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/podstall/podstall/harness/internal/operator/kopf"
)

// locks holds a try-lock for each database, in memory. There is no queue and no
// re-entry: a loser is told to come back later, even if it is the owner.
type locks struct {
	retry time.Duration
	// expiry is the age at which a lock can be taken over; 0 is never.
	expiry time.Duration
	ledger *ledger

	mu     sync.Mutex
	owners map[database]*hold
	// working counts the handlers that believe they hold each lock.
	working map[database]int
}

// A hold is one time for which a lock was held.
type hold struct {
	locks  *locks
	entry  *entry
	leaked bool
}

func newLocks(retry, expiry time.Duration, ledger *ledger) *locks {
	return &locks{
		retry: retry, expiry: expiry, ledger: ledger, owners: map[database]*hold{}, working: map[database]int{},
	}
}

// try takes the lock of a pod's database, or fails temporarily.
func (l *locks) try(pod *corev1.Pod, handler string) (*hold, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	who := claimant{database: databaseOf(pod), pod: pod.Name, uid: pod.UID, handler: handler}
	if owner := l.owners[who.database]; owner != nil {
		if l.expiry == 0 || time.Since(owner.entry.from) < l.expiry {
			l.ledger.refused(who)
			return nil, kopf.Temporary(l.retry, "%s busy. lock_owner=%s owner_context=n/a lock_created_at=%s",
				who.database.Name, owner.entry.pod, kopf.FormatTime(owner.entry.from))
		}
		if owner.leaked {
			l.ledger.end(owner.entry)
		}
	}
	h := &hold{locks: l, entry: l.ledger.granted(who, l.working[who.database] > 0)}
	l.owners[who.database] = h
	l.working[who.database]++
	return h, nil
}

// leak makes release leave the lock taken.
func (h *hold) leak() {
	h.locks.mu.Lock()
	defer h.locks.mu.Unlock()
	h.leaked = true
}

// release frees the lock, unless another has taken it over.
func (h *hold) release() {
	l, db := h.locks, h.entry.database
	l.mu.Lock()
	defer l.mu.Unlock()
	l.working[db]--
	if l.owners[db] == h {
		if h.leaked {
			return
		}
		delete(l.owners, db)
	}
	l.ledger.end(h.entry)
}

// wipe records that the process has ended, and its locks with it.
func (l *locks) wipe() {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, h := range l.owners {
		l.ledger.end(h.entry)
	}
}
