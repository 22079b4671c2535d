package step

import (
	"context"
	"fmt"
	"slices"
	"syscall"
	"time"

	"github.com/podstall/podstall/harness/internal/cluster"
	"github.com/podstall/podstall/harness/internal/observe"
	"github.com/podstall/podstall/harness/internal/retry"
	"github.com/podstall/podstall/harness/internal/workload"
	"github.com/podstall/podstall/harness/results"
	"github.com/podstall/podstall/scenarios"
)

// Settling is how long pods are watched after a component is back. It is the default period
// at which a kubelet probes and resends unreported status, so by then the restart's effect
// on the pods has shown.
const Settling = 10 * time.Second

// readingLimit is how long a restart waits for the last readings in two cases. While another
// component is down, the readings may hang until it is back. With a violates symptom, no
// counter is needed, and later steps must not overtake the restart.
const readingLimit = 500 * time.Millisecond

// A picker returns the processes that a step restarts.
type picker func(r *Runner, step scenarios.Step) []cluster.Process

func onNodes(components ...func(node string) cluster.Process) picker {
	return func(r *Runner, step scenarios.Step) (processes []cluster.Process) {
		for _, component := range components {
			for _, node := range r.nodesOf(step) {
				processes = append(processes, component(node))
			}
		}
		return processes
	}
}

func apiServers(r *Runner, step scenarios.Step) (processes []cluster.Process) {
	for n := 1; n <= max(r.Scenario.Cluster.APIServers, 1); n++ {
		if step.Server == 0 || step.Server == n {
			processes = append(processes, cluster.APIServer(n))
		}
	}
	return processes
}

func theOperator(*Runner, scenarios.Step) []cluster.Process {
	return []cluster.Process{{Component: "operator"}}
}

// restart returns once the step's processes have ended, and brings them back afterwards.
func (r *Runner) restart(ctx context.Context, step *planned) (names []string, err error) {
	defer r.Schedule.Act()()
	// A kubelet that is starting claims its containerd, so kubelets must be claimed first.
	isKubelet := func(p cluster.Process) bool { return p == cluster.Kubelet(p.Machine) }
	others := slices.DeleteFunc(slices.Clone(step.processes), isKubelet)
	kubelets := slices.DeleteFunc(slices.Clone(step.processes), func(p cluster.Process) bool { return !isKubelet(p) })
	kubeletsBack, err := r.claim(ctx, kubelets...)
	if err != nil {
		return nil, err
	}
	othersBack, err := r.claim(ctx, others...)
	if err != nil {
		return nil, err
	}
	r.takeLastReadings(ctx)
	step.markActed()
	live, from, reboot := r.Pods.Live(), time.Now(), step.Do == scenarios.RebootNode
	ends := map[cluster.Process]func(){}
	for _, p := range step.processes {
		outage := results.Outage{Machine: p.Machine, Component: p.Component, Killed: step.Kill || reboot}
		outage.Reboot = reboot
		ends[p] = r.Workload.Outages.Declare(outage, from)
		if step.Do == scenarios.RestartAPIServer {
			names = append(names, p.Component)
		} else if !slices.Contains(names, p.Machine) {
			names = append(names, p.Machine)
		}
	}
	if err := r.stop(ctx, step); err != nil {
		return nil, err
	}
	bringBack := func(processes []cluster.Process, back chan struct{}) error {
		defer close(back)
		return workload.InParallel(ctx, slices.Values(processes), func(ctx context.Context, p cluster.Process) error {
			if err := r.bringBack(ctx, p); err != nil {
				return fmt.Errorf("%s did not come back: %w", p, err)
			}
			ends[p]()
			return nil
		})
	}
	// The timeout counts from when the processes should be back, and again from when they really are.
	r.Schedule.Plan(time.Now().Add(step.Down.Std()))
	r.afterwards(ctx, func() error {
		if err := retry.Sleep(ctx, step.Down.Std()); err != nil {
			return err
		}
		if err := bringBack(others, othersBack); err != nil {
			return err
		}
		if err := bringBack(kubelets, kubeletsBack); err != nil {
			return err
		}
		for _, pod := range live {
			// A pod still looks ready until its rebooted kubelet has reported on it.
			if reboot && pod.Ready && slices.Contains(names, pod.Node) {
				if err := r.Pods.AwaitDisrupted(ctx, pod.Ref, from); err != nil {
					return err
				}
			}
		}
		return r.settle(ctx, live)
	})
	return names, nil
}

func (r *Runner) stop(ctx context.Context, step *planned) error {
	if step.Do == scenarios.RebootNode {
		return workload.InParallel(ctx, slices.Values(r.nodesOf(step.Step)), r.Cluster.(cluster.Rebooter).Reboot)
	}
	signal := syscall.SIGTERM
	if step.Kill {
		signal = syscall.SIGKILL
	}
	return workload.InParallel(ctx, slices.Values(step.processes), func(ctx context.Context, p cluster.Process) error {
		return r.Cluster.(cluster.Restarter).Stop(ctx, p, signal)
	})
}

// takeLastReadings reads the counters that a restart resets.
func (r *Runner) takeLastReadings(ctx context.Context) {
	read := make(chan struct{})
	r.running.Go(func() {
		defer close(read)
		r.ReadEvidence(ctx)
	})
	for {
		select {
		case <-read:
			return
		case <-time.After(readingLimit):
			if s := r.Scenario.Symptom; r.Workload.Outages.Ongoing() || s != nil && s.Violates != "" {
				return
			}
		}
	}
}

// bringBack starts a stopped process. A kubelet exits if it cannot reach containerd
// while it starts, so it waits for its node's containerd, and keeps it up meanwhile.
func (r *Runner) bringBack(ctx context.Context, p cluster.Process) error {
	defer r.Schedule.Act()()
	if p == cluster.Kubelet(p.Machine) {
		started, err := r.claim(ctx, cluster.Containerd(p.Machine))
		if err != nil {
			return err
		}
		defer close(started)
	}
	return r.Cluster.(cluster.Restarter).Start(ctx, p)
}

// claim waits until the processes are up and no earlier claim holds them. Close
// the channel to release them.
func (r *Runner) claim(ctx context.Context, processes ...cluster.Process) (chan struct{}, error) {
	back := make(chan struct{})
	var earlier []chan struct{}
	r.mu.Lock()
	for _, p := range processes {
		if r.down[p] != nil {
			earlier = append(earlier, r.down[p])
		}
		r.down[p] = back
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
	back, err := r.claim(ctx, step.processes...)
	if err != nil {
		return nil, err
	}
	step.markActed()
	due := time.Now().Add(step.Down.Std())
	err = r.RestartOperator(ctx, step.Step)
	// The claim lasts until the operator is back. A second restart in the meantime would
	// find a deployed operator at zero replicas, and would scale it "back" to zero.
	time.AfterFunc(time.Until(due), func() { close(back) })
	return nil, err
}
