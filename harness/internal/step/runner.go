package step

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"k8s.io/client-go/kubernetes"

	"github.com/podstall/podstall/harness/internal/cluster"
	"github.com/podstall/podstall/harness/internal/observe"
	"github.com/podstall/podstall/harness/internal/observe/volumes"
	"github.com/podstall/podstall/harness/internal/workload"
	"github.com/podstall/podstall/harness/results"
	"github.com/podstall/podstall/internal/words"
	"github.com/podstall/podstall/scenarios"
)

// A Stage holds the parts of a trial that steps use.
type Stage struct {
	Scenario *scenarios.Scenario
	Cluster  cluster.Cluster
	Client   kubernetes.Interface
	Workload *workload.Workload
	Pods     *observe.Pods
	Watch    *observe.Watch
	Schedule *workload.Schedule
	// RestartOperator carries out that step.
	RestartOperator func(context.Context, scenarios.Step) error
	// ReadEvidence is called before a component is stopped.
	ReadEvidence func(context.Context)
	// Fail ends the trial.
	Fail func(error)
}

// A Runner carries out the steps of one trial.
type Runner struct {
	Stage
	// all holds every step, in order of time.
	all     []*planned
	volumes *volumes.Tracker
	notes   []string
	start   time.Time
	running sync.WaitGroup
	// faultsFrom holds when each fault begins, once that is known.
	faultsFrom []atomic.Pointer[time.Time]

	mu sync.Mutex
	// down holds, for each process that was stopped, a channel that closes when it is back.
	down map[cluster.Process]chan struct{}
}

// Prepare plans the steps, and sets the cluster up for them.
func Prepare(ctx context.Context, stage Stage) (*Runner, error) {
	r := &Runner{Stage: stage, down: map[cluster.Process]chan struct{}{}}
	r.faultsFrom = make([]atomic.Pointer[time.Time], len(r.Scenario.Faults))
	objects := r.Workload.ObjectsOf(r.Scenario.Steps)
	for i, step := range r.Scenario.Steps {
		if err := r.check(step); err != nil {
			return nil, cluster.Refuse("steps[%d]: %w", i, err)
		}
		var processes []cluster.Process
		if pick := kinds()[step.Do].processes; pick != nil {
			processes = pick(r, step)
		}
		for range max(step.Times, 1) {
			r.all = append(r.all, &planned{
				Step: step, index: i, objects: objects[i], processes: processes, done: make(chan struct{}),
			})
			step.At += step.Every
		}
	}
	slices.SortStableFunc(r.all, func(a, b *planned) int { return cmp.Compare(a.At, b.At) })
	if !ChangesObjects(r.Scenario) {
		return r, nil
	}
	r.volumes = volumes.NewTracker(r.Pods.Live, r.nodeFiles())
	r.volumes.Republished = r.Scenario.Cluster.CSIRepublish
	return r, r.withhold(ctx, objects)
}

func (r *Runner) check(step scenarios.Step) error {
	k, known := kinds()[step.Do]
	if !known {
		return fmt.Errorf("there is no step %q", step.Do)
	}
	_, able := r.Cluster.(cluster.Restarter)
	if step.Do == scenarios.RebootNode {
		_, able = r.Cluster.(cluster.Rebooter)
	}
	if k.restart && !able || k.to != "" && r.Cluster.Access().Shared {
		return fmt.Errorf("this provider cannot %s; use --provider %s", k.to, words.Or(k.providers))
	}
	if nodes := r.Cluster.Access().NodeNames(); step.Node != "" && !slices.Contains(nodes, step.Node) {
		return fmt.Errorf("there is no node %q; the cluster has %s", step.Node, words.And(nodes))
	}
	return nil
}

// Start carries out the steps of a launch at start, until ctx ends.
func (r *Runner) Start(ctx context.Context, start time.Time) {
	r.start = start
	// Steps that wait for one event share the wait, because the first of them may make a batch unready again.
	sequences := map[scenarios.Event][]*planned{}
	for _, step := range r.all {
		sequences[step.Origin()] = append(sequences[step.Origin()], step)
	}
	for event, steps := range sequences {
		r.upon(ctx, event, func(origin time.Time) error { return r.follow(ctx, origin, steps) })
	}
	for i := range r.Scenario.Faults {
		r.startFault(ctx, i)
	}
	if r.volumes != nil {
		r.running.Go(func() { r.volumes.Follow(ctx) })
	}
}

// afterwards does work in the background. The trial waits for it, but later steps do not.
func (r *Runner) afterwards(ctx context.Context, work func() error) {
	release := r.Schedule.Hold()
	r.running.Go(func() {
		// Work that fails keeps its hold. Otherwise the trial could look complete.
		if err := work(); err == nil {
			release()
		} else if ctx.Err() == nil {
			r.Fail(err)
		}
	})
}

// Wait returns once the steps have stopped, after the end of Start's context.
func (r *Runner) Wait() {
	r.running.Wait()
	if r.volumes != nil {
		r.volumes.Look()
	}
}

// Record adds what the steps had done by end to a trial that holds its pods.
func (r *Runner) Record(t *results.Trial, end time.Time) {
	for _, step := range r.all {
		switch {
		case !step.isDone():
			t.Omit(results.StepNotRun, step.index)
		case step.acted.Load() == nil:
			t.Omit(results.StepFoundNothing, step.index)
		default:
			t.Steps = append(t.Steps, results.Step{
				Due: new(step.due.Sub(r.start).Seconds()), At: step.acted.Load().Sub(r.start).Seconds(),
				Do: string(step.Do), Target: strings.Join(step.targets, ", "),
			})
		}
	}
	slices.SortStableFunc(t.Steps, func(a, b results.Step) int { return cmp.Compare(a.At, b.At) })
	t.Outages, t.Faults = r.Workload.Outages.Results(r.start, end), r.faultWindows(end)
	if r.volumes != nil {
		r.volumes.Record(t, end)
	}
	t.Notes = append(t.Notes, r.notes...)
}
