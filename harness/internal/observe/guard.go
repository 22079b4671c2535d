package observe

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/podstall/podstall/harness/internal/cluster"
	"github.com/podstall/podstall/harness/internal/retry"
)

const (
	// pauseLimit is how long podstall itself may be paused during a trial.
	pauseLimit = 10 * time.Second
	// checkFactor limits the checks of the components' state to 1% of a core.
	checkFactor = 100
)

// A BrokenError is the provider's report that a component has died.
type BrokenError struct{ error }

// GuardCluster returns when a component dies or is frozen, or when ctx ends.
func GuardCluster(ctx context.Context, c cluster.Cluster) error {
	for rest := time.Second; ; {
		select {
		case err := <-c.Broken():
			if err == nil {
				err = errors.New("the cluster has ended")
			}
			return BrokenError{err}
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(rest):
		}
		begun := time.Now()
		if err := CheckRunning(ctx, c); err != nil {
			return err
		}
		rest = min(max(time.Second, checkFactor*time.Since(begun)), pauseLimit)
	}
}

// CheckRunning fails if a signal has stopped a component. The pods would wait until it
// continues, so their times would say nothing about the scenario.
func CheckRunning(ctx context.Context, c cluster.Cluster) error {
	meter, ok := c.(cluster.Meter)
	if !ok {
		return nil
	}
	// The error is ignored, because Broken reports a cluster that cannot answer.
	usage, _ := meter.Usage(ctx)
	for _, u := range usage {
		if u.Stopped {
			return fmt.Errorf("%s on %s was frozen by a signal, such as SIGSTOP", u.Component, u.Machine)
		}
	}
	return nil
}

// GuardClock fails if podstall was suspended, because all updates then arrive late. It also
// reads the wall clock, because the monotonic clock stops while a machine sleeps.
func GuardClock(ctx context.Context) error {
	for before := time.Now(); ; {
		err := retry.Sleep(ctx, time.Second)
		now := time.Now()
		if pause := max(now.Sub(before), now.Round(0).Sub(before.Round(0))) - time.Second; pause > pauseLimit {
			return fmt.Errorf("podstall did not run for %s; it or the machine was probably suspended",
				pause.Round(time.Second))
		}
		if err != nil {
			return nil //nolint:nilerr // The end of ctx is the end of the watch, not a pause.
		}
		before = now
	}
}
