package workload

import (
	"slices"
	"sync"
	"time"
)

// A Schedule knows whether work on the pods is still to come, and when the trial times out.
// It is safe for concurrent use.
type Schedule struct {
	// Timeout is how long the trial waits for pods after the last launch or step.
	Timeout time.Duration

	mu sync.Mutex
	// last is the latest launch or step, done or planned.
	last time.Time
	// holds counts the work that is still to come, and acts counts the requests in progress.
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

// HoldWhile acts as a Hold for as long as a condition is true. The work that it waits for must
// take its own Hold before the condition turns false.
func (s *Schedule) HoldWhile(condition func() bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.conditions = append(s.conditions, condition)
}

// Act keeps the trial from timing out. A request that fails for longer than the
// timeout must end in its own error, and not look like pods that never started.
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

// Deadline returns when the trial times out. The newest pod gets its full timeout too, because
// a controller creates pods a little after the launch. That adds at most one more timeout, so
// a controller that never stops creating pods cannot keep the trial running.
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
