package pool

import (
	"context"
	"testing"
	"testing/synctest"
	"time"

	"golang.org/x/sync/errgroup"
)

func TestWhenASecondTrialMayStart(t *testing.T) {
	launched := func(s *Seat) { s.Up(0); s.Launched() }
	for name, c := range map[string]struct {
		first func(*Seat)
		kind  string
		busy  float64
		free  int64
		want  bool
	}{
		"beside one that waits":           {launched, "a", 0.2, 8 << 30, true},
		"beside one that starts":          {func(*Seat) {}, "a", 0.2, 8 << 30, false},
		"just before another's launch":    {func(s *Seat) { s.Up(5 * time.Second) }, "a", 0.2, 8 << 30, false},
		"long before another's launch":    {func(s *Seat) { s.Up(50 * time.Second) }, "a", 0.2, 8 << 30, true},
		"on a busy machine":               {launched, "a", 0.7, 8 << 30, false},
		"with little memory":              {launched, "a", 0.2, 1 << 30, false},
		"of a CPU-bound kind":             {func(s *Seat) { launched(s); s.MarkCPUBound() }, "a", 0.2, 8 << 30, false},
		"of another kind than that":       {func(s *Seat) { launched(s); s.MarkCPUBound() }, "b", 0.2, 8 << 30, true},
		"once the first has left, though": {func(s *Seat) { s.MarkCPUBound(); s.Leave() }, "a", 1, 0, true},
	} {
		synctest.Test(t, func(t *testing.T) {
			p := fakePool(3, c.busy, c.free)
			c.first(admitted(p, "a", false))
			if got := admitted(p, c.kind, false) != nil; got != c.want {
				t.Errorf("%s: admitted is %t", name, got)
			}
		})
	}
}

func TestOneThatRunsAloneHasNoCompany(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p := fakePool(2, 0, 8<<30)
		first := admitted(p, "a", false)
		first.Launched()
		second := admitted(p, "a", false)
		second.Launched()
		if admitted(p, "a", false) != nil {
			t.Error("a pool of two has three")
		}
		if !left(first) || admitted(p, "a", true) != nil || !left(second) {
			t.Error("company was not noticed")
		}
		alone := admitted(p, "a", true)
		alone.Launched()
		if admitted(p, "b", false) != nil || left(alone) {
			t.Error("it had company")
		}
	})
}

func TestOneThatCanSharePassesOneThatCannot(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p := fakePool(3, 0, 8<<30)
		first := admitted(p, "a", false)
		first.Launched()
		alone := make(chan *Seat)
		go func() { alone <- admitted(p, "b", true) }()
		synctest.Wait()
		second := admitted(p, "a", false)
		if second == nil {
			t.Fatal("a trial that can share waited behind one that cannot")
		}
		first.Leave()
		second.Leave()
		if seat := <-alone; seat == nil || left(seat) {
			t.Error("the trial that waited did not run alone")
		}
	})
}

func TestAKindThatWaitsGoesFirstAndSooner(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p, began := fakePool(3, 0, 8<<30), time.Now()
		first := admitted(p, "a", false)
		first.Up(0)
		first.Launched()
		go admitted(p, "b", false)
		synctest.Wait()
		second := admitted(p, "a", false)
		if second == nil || time.Since(began) < launchRoom+calmWindow {
			t.Fatalf("after %v, the second of a running kind got the seat %v", time.Since(began), second)
		}
		if !first.OtherStarted(time.Now()) || second.OtherStarted(began) {
			t.Error("only the first trial has had a start beside it")
		}
		second.Up(0)
		second.Launched()
		began = time.Now()
		if admitted(p, "a", false) == nil || time.Since(began) >= launchRoom {
			t.Errorf("a kind that is known to wait held up the next for %v", time.Since(began))
		}
		time.Sleep(time.Minute)
	})
}

func TestTheFullerOfMachineAndContainerCounts(t *testing.T) {
	from := CPU{Load{100, 10}, Load{50, 5}}
	for to, want := range map[CPU]Load{
		{Load{164, 12}, Load{52, 7}}: {2, 2},
		{Load{164, 70}, Load{52, 6}}: {64, 60},
		{Load{164, 10}, Load{50, 5}}: {64, 0},
	} {
		if got := to.Since(from); got != want {
			t.Errorf("%v: got %v, want %v", to, got, want)
		}
	}
}

func fakePool(size int, busy float64, free int64) *Pool {
	began := time.Now()
	return newPool(size, func() (CPU, error) {
		return CPU{Machine: Load{Total: time.Since(began).Seconds(), Busy: busy * time.Since(began).Seconds()}}, nil
	}, func() (int64, error) { return free, nil })
}

// left frees a seat, and reports whether it was shared.
func left(s *Seat) bool {
	s.Leave()
	return s.Shared()
}

// admitted returns nil for a trial that is not let in soon.
func admitted(p *Pool, kind string, alone bool) *Seat {
	ctx, cancel := context.WithTimeout(context.Background(), 5*time.Second)
	defer cancel()
	seat, _ := p.Admit(ctx, kind, alone)
	return seat
}

func TestSlackIsAwaitedInTurn(t *testing.T) {
	const limit = 8 * time.Second
	for busy, want := range map[float64]time.Duration{0.6: 3 * (slackWindow + slackWindow/stepsPerWindow), 0.9: 3 * limit} {
		synctest.Test(t, func(t *testing.T) {
			p, began := fakePool(3, busy, 8<<30), time.Now()
			var group errgroup.Group
			for range 3 {
				group.Go(func() error { return p.AwaitSlack(t.Context(), func() time.Duration { return limit }) })
			}
			if err := group.Wait(); err != nil || time.Since(began) != want {
				t.Errorf("at a load of %v, three turns took %v, want %v: %v", busy, time.Since(began), want, err)
			}
		})
	}
}
