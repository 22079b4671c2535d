package search

import (
	"context"
	"sync/atomic"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/podstall/podstall/harness"
	"github.com/podstall/podstall/harness/results"
	"github.com/podstall/podstall/scenarios"
)

const (
	// packSeats is how many small clusters take as much memory as a pack does.
	packSeats = 2
	// packWork is about the CPU time that a pack needs, with some left for the suspects that it gives.
	packWork = 90 * time.Second
	// patiencePerSeat limits the wait for CPU time. If few clusters run, other programs cause the load.
	patiencePerSeat = 5 * time.Second
)

// shareMachine makes the hunt's runs wait for memory and for CPU time. They bypass
// the pool, which keeps trials so far apart that their times count. Here only promises do.
func (h *hunter) shareMachine() {
	var running atomic.Int64
	awaitTurn := context.Context.Err
	if pool := h.options.Pool; pool != nil {
		// On a saturated machine few pods get far enough to be judged, and the steps miss their moments.
		h.seats, awaitTurn = pool.Room(), func(ctx context.Context) error {
			return pool.AwaitSlack(ctx, func() time.Duration { return time.Duration(running.Load()) * patiencePerSeat })
		}
	}
	run, free, launching := h.run, semaphore.NewWeighted(int64(h.seats)), semaphore.NewWeighted(1)
	h.admitPack = func(ctx context.Context) error {
		if err := launching.Acquire(ctx, 1); err != nil {
			return err
		}
		h.awaitExaminers()
		err := awaitTurn(ctx)
		// A pack uses little CPU time until its pods launch, so the next pack also waits for a fixed time.
		time.AfterFunc(h.packLaunch, func() { launching.Release(1) })
		return err
	}
	h.options.Provider, h.options.Pool, h.options.Parallel = harness.Local, nil, min(h.seats, confirmHits)
	h.options.Seed, h.options.NoEvidence, h.options.Crowded, h.waveSize = h.Seed, true, true, cutsAtOnce
	seated := func(seats func(harness.Options) int, wait func(context.Context) error) runFunc {
		return func(ctx context.Context, plan *scenarios.Plan, o harness.Options) (*results.Run, error) {
			needed := int64(seats(o))
			if err := free.Acquire(ctx, needed); err != nil {
				return nil, err
			}
			defer free.Release(needed)
			if err := wait(ctx); err != nil {
				return nil, err
			}
			running.Add(needed)
			defer running.Add(-needed)
			return run(ctx, plan, o)
		}
	}
	h.run = seated(func(o harness.Options) int { return min(o.Extend(nil), o.Parallel) }, awaitTurn)
	// A pack has had its turn in admitPack.
	h.packLab = h.Lab
	h.packLab.run = seated(func(harness.Options) int { return min(h.seats, packSeats) }, context.Context.Err)
}
