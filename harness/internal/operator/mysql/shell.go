package mysql

import (
	"context"
	"errors"
	"fmt"
	"math"
	"time"

	"github.com/podstall/podstall/harness/internal/operator/kopf"
	"github.com/podstall/podstall/harness/internal/retry"
	"github.com/podstall/podstall/scenarios"
)

const forever = time.Duration(math.MaxInt64)

// reconcile connects to a pod's server and makes the long call that turns it
// into a member. Connecting is retried, and so is the whole.
func (h *handlers) reconcile(ctx context.Context, c *kopf.Call, call string) error {
	return h.retry(ctx, c, "reconcile_pod", func() error {
		err := h.retry(ctx, c, "connect_dba", func() error {
			if h.fault.strikes(scenarios.FaultNestedRetries, c.Pod) {
				return fmt.Errorf("MySQL Error (2003): Can't connect to MySQL server on '%s:3306'", c.Pod.Name)
			}
			return nil
		})
		if err != nil {
			return err
		}
		// The operator takes even a RECOVERING server for a member, and leaves it alone.
		if h.groups.state(c.Pod) != "" {
			return nil
		}
		if h.fault.strikesOnce(scenarios.FaultHungHolder, c.Pod) {
			h.groups.setState(c.Pod, h.settings.Fault.Member)
			return h.call(ctx, c, call, forever)
		}
		if err = h.call(ctx, c, call, h.settings.HoldLock.Std()); err == nil {
			h.groups.setState(c.Pod, scenarios.MemberOnline)
		}
		return err
	})
}

// call blocks its thread until the server answers or the deadline passes.
func (h *handlers) call(ctx context.Context, c *kopf.Call, name string, answer time.Duration) error {
	defer c.Enter(name)()
	timeout := h.settings.CallTimeout.Std()
	if timeout == 0 || answer <= timeout {
		return retry.Sleep(ctx, answer)
	}
	if err := retry.Sleep(ctx, timeout); err != nil {
		return err
	}
	return errors.New("MySQL Error (2013): Lost connection to MySQL server during query")
}

// retry sleeps 1, 2, 3... seconds between tries. Only those sleeps count against
// its budget, not the tries, so one loop inside another lasts 858 seconds.
func (h *handlers) retry(ctx context.Context, c *kopf.Call, name string, try func() error) error {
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
		c.Log.Infof("Error executing %s, retrying after %gs: %v", name, h.pace.of(delay).Seconds(), err)
		if err := retry.Sleep(ctx, h.pace.of(delay)); err != nil {
			return err
		}
		slept += delay
	}
}
