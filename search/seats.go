package search

import (
	"context"
	"runtime"
	"time"

	"golang.org/x/sync/semaphore"
	"golang.org/x/time/rate"

	"github.com/podstall/podstall/harness"
	"github.com/podstall/podstall/harness/results"
	"github.com/podstall/podstall/scenarios"
)

const (
	// packSeats is how many small clusters take as much memory as a pack does.
	packSeats = 2
	// packLaunch is about how long a pack takes to start its cluster and its pods.
	packLaunch = 35 * time.Second
)

// shareMachine makes the hunt's runs wait for memory and for their turn to start. They
// bypass the pool, which keeps trials so far apart that their times count. Here only promises do.
func (h *hunter) shareMachine() {
	if pool := h.options.Pool; pool != nil {
		h.seats = pool.Room()
		// On a saturated machine, few of a pack's pods would get far enough to be judged.
		h.admitPack = func(ctx context.Context) (func(), error) {
			seat, err := pool.Admit(ctx, "pack", false)
			if err != nil {
				return nil, err
			}
			time.AfterFunc(packLaunch, seat.Launched)
			return func() { seat.Leave() }, nil
		}
	}
	run, free := h.run, semaphore.NewWeighted(int64(h.seats))
	// Starts may take two thirds of the machine.
	turn := rate.NewLimiter(rate.Every(h.startCost*3/2/time.Duration(runtime.GOMAXPROCS(0))), confirmHits)
	h.options.Provider, h.options.Pool, h.options.Parallel = harness.Local, nil, min(h.seats, confirmHits)
	h.options.Seed, h.waveSize = h.Seed, cutsAtOnce
	h.run = func(ctx context.Context, plan *scenarios.Plan, o harness.Options) (*results.Run, error) {
		needed := min(o.Extend(nil), o.Parallel)
		if len(plan.Scenario.Batches) > cutsAtOnce {
			needed = min(h.seats, packSeats)
		}
		if err := free.Acquire(ctx, int64(needed)); err != nil {
			return nil, err
		}
		defer free.Release(int64(needed))
		if err := turn.WaitN(ctx, needed); err != nil {
			return nil, err
		}
		return run(ctx, plan, o)
	}
}
