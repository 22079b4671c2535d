package workload

import (
	"testing"
	"time"
)

func TestDeadline(t *testing.T) {
	start := time.Now()
	for name, test := range map[string]struct{ acts, newest, want time.Duration }{
		"counts from the last act":           {acts: time.Hour, want: time.Hour + time.Minute},
		"never moves back":                   {acts: -time.Hour, want: time.Minute},
		"gives a late pod its whole timeout": {newest: time.Second, want: time.Minute + time.Second},
		"does not follow new pods for ever":  {newest: time.Hour, want: 2 * time.Minute},
	} {
		s := Schedule{Timeout: time.Minute}
		s.Plan(start)
		s.Plan(start.Add(test.acts))
		if got := s.Deadline(start.Add(test.newest)).Sub(start); got != test.want {
			t.Errorf("%s: got %s, want %s", name, got, test.want)
		}
	}
}

func TestReleasingTwiceLeavesOtherHolds(t *testing.T) {
	var s Schedule
	first, second := s.Hold(), s.Hold()
	first()
	first()
	if s.Idle() {
		t.Error("idle while held")
	}
	if second(); !s.Idle() || s.last.IsZero() {
		t.Errorf("after the last release: idle %t, last act %v", s.Idle(), s.last)
	}
}

func TestNoTimeoutDuringARequest(t *testing.T) {
	s := Schedule{Timeout: time.Minute, last: time.Now().Add(-time.Hour)}
	defer s.Act()()
	if left := time.Until(s.Deadline(time.Time{})); left <= 0 {
		t.Errorf("the deadline passed %s ago", -left)
	}
}
