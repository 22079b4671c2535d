package step

import (
	"context"
	"fmt"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/podstall/podstall/harness/internal/retry"
)

// patience is how long after its due time a step may hold up steps that do not
// depend on it. It keeps steps that are due together in the order of the list,
// without letting a slow one make the others late.
const patience = time.Second

// follow carries out steps, whose times count from origin.
func (r *Runner) follow(ctx context.Context, origin time.Time, steps []*planned) error {
	r.Schedule.Plan(origin.Add(steps[len(steps)-1].At.Std()))
	var underWay []*planned
	for _, step := range steps {
		step.due = origin.Add(step.At.Std())
		if err := retry.Sleep(ctx, time.Until(step.due)); err != nil {
			return err
		}
		earlier := slices.DeleteFunc(slices.Clone(underWay), (*planned).isDone)
		underWay = append(earlier, step)
		r.afterwards(ctx, func() error {
			if err := step.awaitTurn(ctx, earlier); err != nil {
				return err
			}
			targets, err := kinds()[step.Do].act(r, ctx, step)
			if err != nil {
				return fmt.Errorf("step %s at %s: %w", step.Do, step.due.Sub(r.start).Round(time.Second), err)
			}
			step.targets = targets
			close(step.done)
			return nil
		})
	}
	return nil
}

// awaitTurn waits for the earlier steps that p depends on, and briefly for the others.
func (p *planned) awaitTurn(ctx context.Context, earlier []*planned) error {
	for _, other := range earlier {
		var giveUp <-chan time.Time
		if !p.dependsOn(other) {
			giveUp = time.After(time.Until(other.due.Add(patience)))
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
