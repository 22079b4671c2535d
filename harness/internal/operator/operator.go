// Package operator keeps an operator running beside a trial: the mock, or a
// program of the user's.
package operator

import (
	"context"
	"io"

	"golang.org/x/sync/errgroup"
	"k8s.io/client-go/rest"
	"k8s.io/klog/v2"

	"github.com/podstall/podstall/harness/internal/operator/mysql"
	"github.com/podstall/podstall/scenarios"
)

// Options say which operator to run, and where.
type Options struct {
	Settings   scenarios.Operator
	Namespaces []string
	Config     *rest.Config
	// Kubeconfig is the file that is given to Settings.Command.
	Kubeconfig string
	Log        io.Writer
}

// An Operator is an operator's process and its pods' sidecars.
type Operator struct {
	// Mock plays the sidecars in any case, and the operator unless there is a command.
	*mysql.Mock
	options  Options
	restarts chan chan struct{}
}

// New returns an operator that has not been started.
func New(options Options) (*Operator, error) {
	mock, err := mysql.New(options.Config, options.Settings, options.Namespaces)
	if err != nil {
		return nil, err
	}
	return &Operator{Mock: mock, options: options, restarts: make(chan chan struct{})}, nil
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
			if err := o.live(ctx); err != nil {
				return err
			}
		}
		return nil
	})
	return group.Wait()
}

// live runs the operator's process until it fails, or is to stop or restart.
func (o *Operator) live(ctx context.Context) error {
	group, life := errgroup.WithContext(ctx)
	life, stop := context.WithCancel(life)
	defer stop()
	group.Go(func() error {
		if len(o.options.Settings.Command) > 0 {
			return runCommand(life, o.options)
		}
		return o.RunOperator(life, o.options.Log)
	})
	select {
	case stopped := <-o.restarts:
		defer close(stopped)
		stop()
	case <-life.Done():
	}
	return group.Wait()
}

// Restart returns once the operator's process has ended. Another then starts.
func (o *Operator) Restart(ctx context.Context) error {
	stopped := make(chan struct{})
	select {
	case o.restarts <- stopped:
		<-stopped
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}
