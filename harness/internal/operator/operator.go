// Package operator keeps an operator running beside a trial: the mock, or a
// program of the user's.
package operator

import (
	"cmp"
	"context"
	"errors"
	"io"

	"golang.org/x/sync/errgroup"
	"k8s.io/client-go/rest"
	"k8s.io/klog/v2"

	"github.com/podstall/podstall/harness/internal/cluster"
	"github.com/podstall/podstall/harness/internal/operator/mysql"
	"github.com/podstall/podstall/harness/internal/retry"
	"github.com/podstall/podstall/scenarios"
)

// Options say which operator to run, and where.
type Options struct {
	Settings   scenarios.Operator
	Namespaces []string
	// Config is used by the sidecars, and by the operator unless it has Credentials.
	Config *rest.Config
	// Credentials are the operator's. Settings.Command is given their Kubeconfig.
	Credentials cluster.Credentials
	Log         io.Writer
}

// An Operator is an operator's process and its pods' sidecars.
type Operator struct {
	// Mock always plays the sidecars. It also plays the operator, unless there is a command.
	*mysql.Mock
	options  Options
	restarts chan restart
}

// New returns an operator that has not been started.
func New(options Options) (*Operator, error) {
	mock, err := mysql.New(options.Config, options.Settings, options.Namespaces)
	if err != nil {
		return nil, err
	}
	return &Operator{Mock: mock, options: options, restarts: make(chan restart)}, nil
}

// Run returns nil once ctx has ended and the operator with it, or an error as
// soon as the operator fails.
func (o *Operator) Run(ctx context.Context) error {
	// client-go would report on standard error each request that a stop cuts short.
	group, ctx := errgroup.WithContext(klog.NewContext(ctx, klog.Logger{}))
	if len(o.options.Settings.Command) == 0 || len(o.options.Settings.Manages) > 0 {
		group.Go(func() error { return o.RunSidecars(ctx) })
	}
	group.Go(func() error {
		for ctx.Err() == nil {
			if err := o.runOnce(ctx); err != nil {
				return err
			}
		}
		return nil
	})
	return group.Wait()
}

// runOnce runs the operator's process until it fails, or must stop or restart.
func (o *Operator) runOnce(ctx context.Context) error {
	group, life := errgroup.WithContext(ctx)
	life, stop := context.WithCancelCause(life)
	defer stop(nil)
	group.Go(func() error {
		if len(o.options.Settings.Command) > 0 {
			return runCommand(life, o.options)
		}
		return o.RunOperator(life, cmp.Or(o.options.Credentials.Config, o.options.Config), o.options.Log)
	})
	select {
	case r := <-o.restarts:
		if r.Kill {
			stop(errKilled)
		}
		stop(nil)
		err := group.Wait()
		close(r.stopped)
		if err == nil {
			_ = retry.Sleep(ctx, r.Down.Std()) // Run checks ctx next.
		}
		return err
	case <-life.Done():
		return group.Wait()
	}
}

// errKilled stops the operator with no time to clean up.
var errKilled = errors.New("killed")

type restart struct {
	scenarios.Step
	stopped chan struct{}
}

// Restart returns once the operator's process has ended. Another starts when
// the step's down time has passed.
func (o *Operator) Restart(ctx context.Context, step scenarios.Step) error {
	r := restart{step, make(chan struct{})}
	select {
	case o.restarts <- r:
		<-r.stopped
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}
