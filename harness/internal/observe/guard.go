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
	// pauseLimit is how long podstall itself may stand still during a trial.
	pauseLimit = 10 * time.Second
	// lookFactor keeps the looks at the components' state to a hundredth of a core.
	lookFactor = 100
)

// A BrokenError is the provider's word that a component has died.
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
		rest = min(max(time.Second, lookFactor*time.Since(begun)), pauseLimit)
	}
}

// CheckRunning fails if the provider sees that a signal holds a component. Its
// pods would wait for as long as that lasts, whatever their scenario.
func CheckRunning(ctx context.Context, c cluster.Cluster) error {
	meter, ok := c.(cluster.Meter)
	if !ok {
		return nil
	}
	// A cluster that cannot answer is reported as broken.
	usage, _ := meter.Usage(ctx)
	for _, u := range usage {
		if u.Stopped {
			return fmt.Errorf("%s on %s was frozen by a signal, such as SIGSTOP", u.Component, u.Machine)
		}
	}
	return nil
}

// GuardClock fails if podstall was suspended, as all news is then late. The
// monotonic clock stops while a machine sleeps, so it reads the wall clock too.
func GuardClock(ctx context.Context) error {
	for before := time.Now(); ; {
		err := retry.Sleep(ctx, time.Second)
		now := time.Now()
		if pause := max(now.Sub(before), now.Round(0).Sub(before.Round(0))) - time.Second; pause > pauseLimit {
			return fmt.Errorf("podstall stood still for %s, as if it or the machine had been suspended", pause.Round(time.Second))
		}
		if err != nil {
			return nil //nolint:nilerr // The end of ctx is the end of the watch, not a pause.
		}
		before = now
	}
}
