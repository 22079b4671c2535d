package pool

import (
	"cmp"
	"slices"
	"time"
)

// A Seat is one trial's place in the pool. Its methods do nothing for a nil seat, which is that of a trial in no pool.
type Seat struct {
	pool *Pool
	kind string
	// The pool's lock guards the rest.
	alone, shared bool
	// up, due and launched are zero while the cluster starts. due is when the launch is expected.
	up, due, launched time.Time
}

func (s *Seat) needsQuiet() bool {
	if s.launched.IsZero() {
		return s.alone || time.Until(s.due) < startRoom
	}
	return s.alone || s.pool.kinds[s.kind] == unknown && time.Since(s.launched) < launchRoom
}

// Up says that the cluster has started, and how long it is until the launch.
func (s *Seat) Up(wait time.Duration) {
	s.update(func() { s.up, s.due = time.Now(), time.Now().Add(wait) })
}

// Launched says that the pods are on their way. Only the first call counts.
func (s *Seat) Launched() { s.update(func() { s.launched = cmp.Or(s.launched, time.Now()) }) }

// MarkCPUBound says that trials of this kind must run alone.
func (s *Seat) MarkCPUBound() { s.update(func() { s.pool.kinds[s.kind] = cpuBound }) }

// Shared reports whether another trial has run at the same time.
func (s *Seat) Shared() (shared bool) {
	s.update(func() { shared = s.shared })
	return shared
}

// OtherStarted reports whether another trial's cluster was starting at some time since then.
func (s *Seat) OtherStarted(since time.Time) (started bool) {
	s.update(func() {
		started = slices.ContainsFunc(s.pool.seats, func(other *Seat) bool {
			return other != s && (other.up.IsZero() || other.up.After(since))
		})
	})
	return started
}

// Leave frees the seat.
func (s *Seat) Leave() { s.update(func() { s.pool.seats = without(s.pool.seats, s) }) }

func (s *Seat) update(change func()) {
	if s != nil {
		s.pool.mu.Lock()
		defer s.pool.mu.Unlock()
		change()
	}
}
