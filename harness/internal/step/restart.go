package step

import (
	"context"
	"fmt"
	"slices"
	"syscall"
	"time"

	"github.com/podstall/podstall/harness/internal/cluster"
	"github.com/podstall/podstall/harness/internal/observe"
	"github.com/podstall/podstall/harness/internal/workload"
	"github.com/podstall/podstall/harness/results"
	"github.com/podstall/podstall/internal/retry"
	"github.com/podstall/podstall/scenarios"
)

// Settling is how long pods are watched after a component serves again. It is
// the period at which a kubelet probes, by default, and resends what it has not
// reported, so that by then a restart has shown what it does to them.
const Settling = 10 * time.Second

// A picker returns the processes that a step restarts.
type picker func(r *Runner, step *planned) []cluster.Process

func onNodes(process func(node string) cluster.Process) picker {
	return func(r *Runner, step *planned) (processes []cluster.Process) {
		for _, node := range r.nodes() {
			if step.Node == "" || step.Node == node {
				processes = append(processes, process(node))
			}
		}
		return processes
	}
}

func apiServers(r *Runner, step *planned) (processes []cluster.Process) {
	for n := 1; n <= max(r.Scenario.Cluster.APIServers, 1); n++ {
		if step.Server == 0 || step.Server == n {
			processes = append(processes, cluster.APIServer(n))
		}
	}
	return processes
}

// restart makes an action that returns once its processes have ended, so that
// later steps can act while they are away.
func restart(pick picker) action {
	return func(r *Runner, ctx context.Context, step *planned) (names []string, err error) {
		defer r.Schedule.Act()()
		processes, signal := pick(r, step), syscall.SIGTERM
		if step.Kill {
			signal = syscall.SIGKILL
		}
		back, err := r.claim(ctx, processes)
		if err != nil {
			return nil, err
		}
		r.ReadEvidence(ctx)
		live, from := r.Pods.Live(), time.Now()
		ends := map[cluster.Process]func(){}
		for _, p := range processes {
			ends[p] = r.Workload.Outages.Declare(results.Outage{Machine: p.Machine, Component: p.Component, Killed: step.Kill}, from)
			if step.Do == scenarios.RestartAPIServer {
				names = append(names, p.Component)
			} else {
				names = append(names, p.Machine)
			}
		}
		restarter := r.Cluster.(cluster.Restarter)
		if err := each(ctx, processes, func(ctx context.Context, p cluster.Process) error { return restarter.Stop(ctx, p, signal) }); err != nil {
			return nil, err
		}
		// The timeout counts from when they are due back, and again from when they are.
		r.Schedule.Plan(time.Now().Add(step.Down.Std()))
		r.afterwards(ctx, func() error {
			err := each(ctx, processes, func(ctx context.Context, p cluster.Process) error {
				if err := retry.Sleep(ctx, step.Down.Std()); err != nil {
					return err
				}
				defer r.Schedule.Act()()
				if err := restarter.Start(ctx, p); err != nil {
					return fmt.Errorf("%s on %s did not come back: %w", p.Component, p.Machine, err)
				}
				ends[p]()
				return nil
			})
			if err != nil {
				return err
			}
			close(back)
			return r.settle(ctx, live)
		})
		return names, nil
	}
}

func each(ctx context.Context, processes []cluster.Process, do func(context.Context, cluster.Process) error) error {
	return workload.InParallel(ctx, slices.Values(processes), do)
}

// claim waits until no earlier step has any of the processes away. Close the
// channel when they are back.
func (r *Runner) claim(ctx context.Context, processes []cluster.Process) (chan struct{}, error) {
	back := make(chan struct{})
	var earlier []chan struct{}
	r.mu.Lock()
	for _, p := range processes {
		if r.away[p] != nil {
			earlier = append(earlier, r.away[p])
		}
		r.away[p] = back
	}
	r.mu.Unlock()
	for _, back := range earlier {
		select {
		case <-back:
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
	return back, nil
}

// settle waits for the pods that were ready before a restart to be so again.
func (r *Runner) settle(ctx context.Context, before []observe.Live) error {
	err := retry.Sleep(ctx, Settling)
	for _, pod := range before {
		if pod.Ready && err == nil {
			err = r.Pods.AwaitReadyAgain(ctx, pod.Ref)
		}
	}
	return err
}

func (r *Runner) restartOperator(ctx context.Context, step *planned) ([]string, error) {
	defer r.Schedule.Act()()
	return nil, r.RestartOperator(ctx, step.Step)
}
