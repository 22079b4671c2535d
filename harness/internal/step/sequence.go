package step

import (
	"context"
	"fmt"
	"slices"
	"sync/atomic"
	"time"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/podstall/podstall/harness/internal/cluster"
	"github.com/podstall/podstall/harness/internal/retry"
	"github.com/podstall/podstall/harness/results"
	"github.com/podstall/podstall/scenarios"
)

// orderLimit is how long after its due time a step may delay steps that do not depend on it.
// Steps that are due together so keep the order of the list, but a slow one does not make
// the others late.
const orderLimit = time.Second

// follow carries out steps, whose times count from origin.
func (r *Runner) follow(ctx context.Context, origin time.Time, steps []*planned) error {
	r.Schedule.Plan(origin.Add(steps[len(steps)-1].At.Std()))
	var unfinished []*planned
	for _, step := range steps {
		step.due = origin.Add(step.At.Std())
		if err := retry.Sleep(ctx, time.Until(step.due)); err != nil {
			return err
		}
		earlier := slices.DeleteFunc(slices.Clone(unfinished), (*planned).isDone)
		unfinished = append(earlier, step)
		r.afterwards(ctx, func() error {
			if err := step.awaitTurn(ctx, earlier); err != nil {
				return err
			}
			targets, err := kinds()[step.Do].act(r, ctx, step)
			if err != nil {
				at := step.due.Sub(r.start).Round(time.Second)
				return r.failed(ctx, step, fmt.Errorf("step %s at %s: %w", step.Do, at, err))
			}
			step.targets = targets
			close(step.done)
			return nil
		})
	}
	return nil
}

// failed returns the error that ends the trial. Invariants are checked pod by pod, so in a trial that
// looks for violations, one batch's step does not end it for the others. That step stays unfinished.
func (r *Runner) failed(ctx context.Context, step *planned, err error) error {
	s := r.Scenario
	if step.Batch == "" || len(s.Batches) == 1 || s.Symptom == nil || s.Symptom.Violates == "" || ctx.Err() != nil {
		return err
	}
	r.mu.Lock()
	r.notes = append(r.notes, fmt.Sprintf("batch %s: %s", step.Batch, err))
	r.mu.Unlock()
	<-ctx.Done()
	return err
}

// awaitTurn waits for the earlier steps that p depends on, and briefly for the others.
func (p *planned) awaitTurn(ctx context.Context, earlier []*planned) error {
	for _, other := range earlier {
		var giveUp <-chan time.Time
		if !p.dependsOn(other) {
			giveUp = time.After(time.Until(other.due.Add(orderLimit)))
		}
		select {
		case <-other.done:
		case <-giveUp:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	return nil
}

// dependsOn reports whether two steps act on the same batch, object or process.
func (p *planned) dependsOn(other *planned) bool {
	return p.Batch != "" && p.Batch == other.Batch || sets.New(p.objects...).HasAny(other.objects...) ||
		sets.New(p.processes...).HasAny(other.processes...)
}

func (p *planned) isDone() bool {
	select {
	case <-p.done:
		return true
	default:
		return false
	}
}

// markActed notes the moment at which the step first changed something.
func (p *planned) markActed() { p.acted.CompareAndSwap(nil, new(time.Now())) }

// upon does work once an event has happened, and gives it the event's time. The zero event is
// the launch. The trial stays open for an event only while the event can still happen.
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
				// Another step may just have deleted pods that the watch has not reported yet.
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
			return fmt.Errorf("starting faults[%d]: %w", i, err)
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
