package mysql

import (
	"context"
	"fmt"
	"math"
	"time"

	"github.com/podstall/podstall/harness/internal/operator/kopf"
	"github.com/podstall/podstall/harness/internal/retry"
	"github.com/podstall/podstall/scenarios"
)

const forever = time.Duration(math.MaxInt64)

// A shell stands for the calls that handlers make to database servers.
type shell struct {
	pace pace
	// work is how long a healthy call takes, and timeout its deadline, if any.
	work, timeout time.Duration
	fault         *fault
}

// A serverError is a call's failure.
type serverError struct {
	code    int
	message string
}

func (e serverError) Error() string { return fmt.Sprintf("MySQL Error (%d): %s", e.code, e.message) }

// reconcile connects to a pod's server and makes the long call that turns it
// into a member. Connecting is retried, and so is the whole.
func (s shell) reconcile(ctx context.Context, c *kopf.Call, call string) error {
	return s.retry(ctx, c, "reconcile_pod", func() error {
		err := s.retry(ctx, c, "connect_dba", func() error {
			if s.fault.strikes(scenarios.FaultNestedRetries, c.Pod) {
				return serverError{2003, fmt.Sprintf("Can't connect to MySQL server on '%s:3306'", c.Pod.Name)}
			}
			return nil
		})
		if err != nil {
			return err
		}
		if s.fault.strikesOnce(scenarios.FaultHungHolder, c.Pod) {
			return s.call(ctx, c, call, forever)
		}
		return s.call(ctx, c, call, s.work)
	})
}

// call blocks its thread until the server answers or the deadline passes.
func (s shell) call(ctx context.Context, c *kopf.Call, name string, answer time.Duration) error {
	defer c.Enter(name)()
	if s.timeout == 0 || answer <= s.timeout {
		return retry.Sleep(ctx, answer)
	}
	if err := retry.Sleep(ctx, s.timeout); err != nil {
		return err
	}
	return serverError{2013, "Lost connection to MySQL server during query"}
}

// retry sleeps 1, 2, 3... seconds between tries. Only those sleeps count against
// its budget, not the tries, so one loop inside another lasts 858 seconds.
func (s shell) retry(ctx context.Context, c *kopf.Call, name string, try func() error) error {
	defer c.Enter(name)()
	var slept time.Duration
	for delay := retryStep; ; delay += retryStep {
		err := try()
		if err == nil || ctx.Err() != nil {
			return err
		}
		if slept >= retryBudget {
			c.Log.Errorf("Error executing %s, giving up: %v", name, err)
			return err
		}
		c.Log.Infof("Error executing %s, retrying after %gs: %v", name, s.pace.of(delay).Seconds(), err)
		if err := retry.Sleep(ctx, s.pace.of(delay)); err != nil {
			return err
		}
		slept += delay
	}
}
