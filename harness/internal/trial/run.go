// Package trial holds the order of one trial, on a cluster that is already up.
// The work itself is done by workload, step, observe and symptom.
package trial

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"sync"
	"time"

	"k8s.io/client-go/kubernetes"

	"github.com/podstall/podstall/harness/internal/cluster"
	"github.com/podstall/podstall/harness/internal/observe"
	"github.com/podstall/podstall/harness/internal/observe/evidence"
	"github.com/podstall/podstall/harness/internal/observe/history"
	"github.com/podstall/podstall/harness/internal/operator"
	"github.com/podstall/podstall/harness/internal/retry"
	"github.com/podstall/podstall/harness/internal/step"
	"github.com/podstall/podstall/harness/internal/symptom"
	"github.com/podstall/podstall/harness/internal/workload"
	"github.com/podstall/podstall/harness/results"
	"github.com/podstall/podstall/scenarios"
)

// A Spec is all that a trial is given.
type Spec struct {
	Scenario *scenarios.Scenario
	Cluster  cluster.Cluster
	Evidence *results.Draft
	// Verify, if set, is called first. An error from it makes the trial invalid.
	Verify func(context.Context, kubernetes.Interface) error
	// Wait is the pause between the end of set-up and the launch.
	Wait time.Duration
	// StopEarly ends the trial as soon as the symptom's verdict can no longer change.
	StopEarly bool
	// NoEvidence leaves out metrics and profiles, and what the nodes did unless the symptom needs that.
	NoEvidence bool
	// Profile records the kubelets' CPU for the whole trial, and their heaps.
	Profile bool
	// Progress is called at the launch, and about once a second.
	Progress func(Progress)
}

// Progress is a trial's state at one moment.
type Progress struct {
	// Launched is false during set-up.
	Launched             bool
	Pods, Started, Ready int
	Left                 time.Duration
	// Warning is the most frequent warning among the pods' events.
	Warning string
}

// A run is a trial in progress. Its parts are nil until set-up creates them.
type run struct {
	Spec
	access   cluster.Access
	client   kubernetes.Interface
	result   results.Trial
	schedule workload.Schedule
	// fail ends the timing. Only the first cause is kept, because later failures follow from it.
	fail func(error)
	// launching is closed at the launch. start may be read after that.
	start     time.Time
	launching chan struct{}

	workload   *workload.Workload
	timelines  *observe.Pods
	watch      *observe.Watch
	events     *observe.Events
	nodes      *observe.Nodes
	operator   *operator.Operator
	steps      *step.Runner
	recorder   *evidence.Recorder
	history    history.Recorder
	invariants invariants
	// stopOperator is set along with operator, which is nil in a trial that has none.
	stopOperator func() error
	// background holds the goroutines that run while the pods are timed.
	background sync.WaitGroup
}

// Run sets a scenario up, launches it and times its pods. If the cluster or the
// watch breaks, the trial is invalid and the error nil. An error means that ctx
// ended, that the cluster refused the scenario, or that evidence could not be
// written.
func Run(ctx context.Context, spec Spec) (results.Trial, error) {
	r := &run{Spec: spec, access: spec.Cluster.Access(), result: results.Trial{Valid: true}}
	r.schedule.Timeout, r.launching = spec.Scenario.Timeout.Std(), make(chan struct{})
	var err error
	if r.client, err = workload.NewClient(r.access.Config); err != nil {
		return results.Trial{}, err
	}
	timing, endTiming := context.WithCancelCause(ctx)
	r.fail = endTiming
	r.inBackground(timing, func() error { return observe.GuardCluster(timing, r.Cluster) })
	r.background.Go(func() { r.reportProgress(timing) })

	err = r.setUp(timing)
	if err == nil {
		// The operator keeps running after the timing, because its final state is evidence.
		err = r.startOperator(ctx)
	}
	if err == nil {
		err = r.measure(timing)
	}
	endTiming(err)
	if cause := context.Cause(timing); err != nil || !errors.Is(cause, context.Canceled) {
		err = r.invalidate(cause)
	}
	r.background.Wait()

	err = errors.Join(err, r.wrapUp(ctx))
	if ctx.Err() != nil {
		return r.result, ctx.Err()
	}
	return r.result, err
}

// Judge adds what is known only after the cluster has handed over its logs: how a
// component crashed, or whether the symptom showed.
func Judge(scenario *scenarios.Scenario, t *results.Trial) (err error) {
	t.Reproduced, t.Matched = nil, nil
	if !t.Valid {
		t.Crash, err = symptom.CrashOf(t)
	} else if scenario.Symptom != nil {
		err = symptom.Judge(scenario, t)
	}
	return err
}

// inBackground does work in the background, and ends the timing if that fails before ctx ends.
func (r *run) inBackground(ctx context.Context, work func() error) {
	r.background.Go(func() {
		if err := work(); err != nil && ctx.Err() == nil {
			r.fail(err)
		}
	})
}

// invalidate marks the trial invalid if err is not nil. It returns err only if that must
// also end the run: a refusal, or a file that could not be read or written.
func (r *run) invalidate(err error) error {
	if err == nil {
		return nil
	}
	r.result.Invalidate(err.Error())
	// A component that died on a full disk only makes the trial invalid, although its error names a file.
	if errors.As(err, new(cluster.Refusal)) ||
		errors.As(err, new(*fs.PathError)) && !errors.As(err, new(observe.BrokenError)) {
		return err
	}
	return nil
}

func (r *run) note(format string, args ...any) {
	r.result.Notes = append(r.result.Notes, fmt.Sprintf(format, args...))
}

// setUp creates what the pods need, and starts to watch.
func (r *run) setUp(ctx context.Context) (err error) {
	if r.Verify != nil {
		if err := r.Verify(ctx, r.client); err != nil {
			return err
		}
	}
	if err := workload.LoadImages(ctx, r.Cluster, r.Scenario); err != nil {
		return err
	}
	begun := time.Now()
	if r.workload, err = workload.Prepare(ctx, r.client, r.access, r.Scenario); err != nil {
		return err
	}
	r.result.SetupSeconds = new(time.Since(begun).Seconds())
	r.result.Notes = append(r.result.Notes, r.workload.Notes...)

	if err := r.startWatching(ctx); err != nil {
		return err
	}
	r.steps, err = step.Prepare(ctx, step.Stage{
		Scenario: r.Scenario, Cluster: r.Cluster, Client: r.client, Workload: r.workload, Pods: r.timelines,
		Watch: r.watch, Schedule: &r.schedule, RestartOperator: r.restartOperator,
		ReadEvidence: r.readEvidence, Fail: r.fail,
	})
	return err
}

// measure launches the pods and records their timelines, even if it fails.
func (r *run) measure(ctx context.Context) error {
	if err := retry.Sleep(ctx, r.Wait); err != nil {
		return err
	}
	if err := r.beginEvidence(ctx); err != nil {
		return err
	}
	acting, stopActing := context.WithCancel(ctx)
	defer stopActing()
	if err := r.launch(acting); err != nil {
		return err
	}
	// The guard's last check counts too, because the trial may end right after a pause.
	var clock sync.WaitGroup
	clock.Go(func() {
		if err := observe.GuardClock(acting); err != nil {
			r.fail(err)
		}
	})
	end, unfinished, err := r.await(ctx)
	stopActing()
	clock.Wait()
	r.steps.Wait()
	r.record(&r.result, end, unfinished)
	if err != nil {
		return err
	}
	r.recordUnappliedFaults()
	return r.checkAlive(ctx)
}

// launch starts the clock, and everything that is timed from it.
func (r *run) launch(ctx context.Context) error {
	r.start = time.Now()
	if injector, ok := r.Cluster.(cluster.Injector); ok {
		if err := injector.Launch(r.start); err != nil {
			return err
		}
	}
	r.result.LaunchedAt = r.start.UTC()
	for i, node := range r.access.Nodes {
		if !node.KubeletStarted.IsZero() {
			r.result.Nodes[i].KubeletAge = new(r.start.Sub(node.KubeletStarted).Seconds())
		}
	}
	r.schedule.Plan(r.start)
	release := r.schedule.Hold()
	close(r.launching)

	if r.operator != nil {
		r.operator.Launch(r.start)
	}
	r.steps.Start(ctx, r.start)
	r.followEvidence(ctx)
	r.followNodes(ctx)
	r.inBackground(ctx, func() error { return workload.AwaitRefusal(ctx, r.podsSoFar, r.events) })
	r.inBackground(ctx, func() error { return r.workload.OpenGates(ctx, r.timelines) })
	r.inBackground(ctx, func() error {
		err := r.workload.Launch(ctx, r.start, r.timelines, &r.schedule)
		if err == nil {
			release()
		}
		return err
	})
	return nil
}

func (r *run) launched() bool {
	select {
	case <-r.launching:
		return true
	default:
		return false
	}
}

func (r *run) podsSoFar() []results.Pod {
	return r.timelines.Results(r.start, time.Now(), results.OutcomeStopped)
}

// record fills t with what the pods and the steps had done by end.
func (r *run) record(t *results.Trial, end time.Time, unfinished results.Outcome) {
	t.Seconds, t.CountsBounded = end.Sub(r.start).Seconds(), true
	t.Pods = r.timelines.Results(r.start, end, unfinished)
	r.steps.Record(t, end)
}

// wrapUp collects the evidence, even if the trial is invalid.
func (r *run) wrapUp(ctx context.Context) (err error) {
	if r.watch == nil {
		return nil
	}
	r.result.Notes = slices.Concat(r.result.Notes, r.watch.Stop(), r.nodes.Notes())
	if r.launched() {
		err = r.keepEvidence(ctx)
	}
	return errors.Join(err, r.invalidate(r.finishOperator()), r.keepEvents(ctx))
}
