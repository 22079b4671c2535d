package step

import (
	"context"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/podstall/podstall/harness/internal/cluster"
	"github.com/podstall/podstall/harness/results"
	"github.com/podstall/podstall/scenarios"
)

// upon does work once an event has come, and tells it when that was. The zero event is
// the launch. The trial stays open for an event only for as long as it can still come.
func (r *Runner) upon(ctx context.Context, event scenarios.Event, work func(origin time.Time) error) {
	if event == (scenarios.Event{}) {
		r.afterwards(ctx, func() error { return work(r.start) })
		return
	}
	var came atomic.Bool
	r.Schedule.HoldWhile(func() bool { return !came.Load() && r.Pods.Expects(event) })
	r.running.Go(func() {
		err := r.Pods.AwaitEvent(ctx, event)
		r.afterwards(ctx, func() error {
			came.Store(true)
			if err == nil && event.Event == scenarios.EventAllReady {
				// Another step may just have deleted pods, unknown to the watch as yet.
				if err = r.Watch.Sync(ctx); err == nil {
					err = r.Pods.AwaitEvent(ctx, event)
				}
			}
			if err != nil {
				return err
			}
			return work(time.Now())
		})
	})
}

// startFault notes when a fault is to begin, and passes its event on to the cluster.
func (r *Runner) startFault(ctx context.Context, i int) {
	f := r.Scenario.Faults[i]
	begin := func(origin time.Time) {
		r.faultsFrom[i].Store(new(origin.Add(f.At.Std())))
		r.Pods.Disturb(origin.Add(f.At.Std()))
	}
	if f.When == nil {
		begin(r.start)
		return
	}
	r.upon(ctx, *f.When, func(origin time.Time) error {
		if err := r.Cluster.(cluster.Injector).Trigger(i, origin); err != nil {
			return fmt.Errorf("beginning faults[%d]: %w", i, err)
		}
		begin(origin)
		return nil
	})
}

func (r *Runner) faultWindows(end time.Time) (windows []results.FaultWindow) {
	for i, f := range r.Scenario.Faults {
		from := r.faultsFrom[i].Load()
		if from == nil || from.After(end) {
			continue
		}
		window := results.FaultWindow{Index: i, From: from.Sub(r.start).Seconds()}
		if f.For > 0 && !from.Add(f.For.Std()).After(end) {
			window.To = new(window.From + f.For.Seconds())
		}
		windows = append(windows, window)
	}
	return windows
}
