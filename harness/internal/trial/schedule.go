package trial

import (
	"sync"
	"time"
)

// A schedule knows whether anything is still to be done to the pods, and until
// when they are awaited. It is safe for concurrent use.
type schedule struct {
	timeout time.Duration

	mu sync.Mutex
	// last is the latest launch or step, done or planned.
	last  time.Time
	holds int
}

// acts records that something was, or will be, done at t.
func (s *schedule) acts(t time.Time) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if t.After(s.last) {
		s.last = t
	}
}

// hold marks work as pending, until release is first called.
func (s *schedule) hold() (release func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.holds++
	return sync.OnceFunc(func() {
		s.acts(time.Now())
		s.mu.Lock()
		defer s.mu.Unlock()
		s.holds--
	})
}

func (s *schedule) idle() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.holds == 0
}

// deadline gives the newest wait its full timeout too, as a controller's pods
// come a little after their launch. It does so for one more timeout at most, so
// that a controller that makes pods without end cannot keep the trial going.
func (s *schedule) deadline(newest time.Time) time.Time {
	s.mu.Lock()
	defer s.mu.Unlock()
	var grace time.Duration
	if newest.After(s.last) {
		grace = min(newest.Sub(s.last), s.timeout)
	}
	return s.last.Add(grace + s.timeout)
}
