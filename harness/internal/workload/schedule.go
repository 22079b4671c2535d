package workload

import (
	"slices"
	"sync"
	"time"
)

// A Schedule knows whether anything is still to be done to the pods, and until
// when they are awaited. It is safe for concurrent use.
type Schedule struct {
	// Timeout is how long pods are awaited after the last that was done to them.
	Timeout time.Duration

	mu sync.Mutex
	// last is the latest launch or step, done or planned.
	last time.Time
	// holds counts the work that is to come, and acts that which is under way.
	holds, acts int
	// conditions are those of HoldWhile.
	conditions []func() bool
}

// Plan records that something was, or will be, done at t.
func (s *Schedule) Plan(t time.Time) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if t.After(s.last) {
		s.last = t
	}
}

// Hold keeps the trial from ending because its pods are ready.
func (s *Schedule) Hold() (release func()) { return s.count(&s.holds) }

// HoldWhile is a hold whenever a condition is true. Work that it stands for must
// take a Hold of its own before it turns false.
func (s *Schedule) HoldWhile(condition func() bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.conditions = append(s.conditions, condition)
}

// Act keeps the trial from timing out. A request that fails for longer than the
// timeout must end in its own error, and not pass for pods that never started.
func (s *Schedule) Act() (done func()) { return s.count(&s.acts) }

func (s *Schedule) count(n *int) (uncount func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	*n++
	return sync.OnceFunc(func() {
		s.Plan(time.Now())
		s.mu.Lock()
		defer s.mu.Unlock()
		*n--
	})
}

// Idle reports whether no hold is left.
func (s *Schedule) Idle() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.holds == 0 && !slices.ContainsFunc(s.conditions, func(holds func() bool) bool { return holds() })
}

// Deadline gives the newest wait its full timeout too, as a controller's pods
// come a little after their launch. It does so for one more timeout at most, so
// that a controller that makes pods without end cannot keep the trial going.
func (s *Schedule) Deadline(newest time.Time) time.Time {
	s.mu.Lock()
	defer s.mu.Unlock()
	last := s.last
	if now := time.Now(); s.acts > 0 && now.After(last) {
		last = now
	}
	grace := min(max(newest.Sub(last), 0), s.Timeout)
	return last.Add(grace + s.Timeout)
}
