package trial

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/podstall/podstall/harness/internal/cluster"
	"github.com/podstall/podstall/harness/internal/observe/evidence"
	"github.com/podstall/podstall/harness/internal/observe/history"
	"github.com/podstall/podstall/harness/internal/retry"
	"github.com/podstall/podstall/harness/internal/workload"
	"github.com/podstall/podstall/harness/results"
	"github.com/podstall/podstall/scenarios"
)

const (
	// invalidReadLimit bounds the final readings of an invalid trial. If its cluster is
	// broken, each of them would otherwise wait for a timeout of its own.
	invalidReadLimit = 5 * time.Second
	// Extra readings compete with the pods that are starting, so there are few of them.
	extraReadings = 10
	extraRest     = 500 * time.Millisecond
)

// beginEvidence takes the baseline readings before the launch. A reading that fails, now
// or later, becomes a note and leaves the trial valid.
func (r *run) beginEvidence(ctx context.Context) error {
	if r.NoEvidence {
		return nil
	}
	subject := evidence.Trial{
		Client: r.client, Namespaces: r.workload.Namespaces(), Files: r.Evidence, Profile: r.Profile,
		InOutage: r.workload.Outages.Ongoing, Pods: r.podsSoFar, Nodes: r.access.NodeNames(),
	}
	subject.Meter, _ = r.Cluster.(cluster.Meter)
	for _, server := range r.access.APIServers {
		client, err := workload.NewClient(server.Config)
		if err != nil {
			return err
		}
		subject.Servers = append(subject.Servers, client)
	}
	r.recorder, r.result.Profiled = evidence.Begin(ctx, subject), r.Profile
	return nil
}

func (r *run) followNodes(ctx context.Context) {
	// By default, the nodes are not read while pods start, because their logs can be read later.
	pace := history.Pace{Share: 0.005, Rest: 2 * time.Second, Quiet: 2 * time.Second}
	if r.checksInvariants() {
		pace = history.Pace{Share: 0.1, Rest: 500 * time.Millisecond}
	} else if r.NoEvidence {
		return
	}
	r.background.Go(func() { r.history.Follow(ctx, r.Cluster, r.client, r.start, pace) })
}

func (r *run) followEvidence(ctx context.Context) {
	if r.recorder == nil {
		return
	}
	r.background.Go(func() { r.recorder.Follow(ctx, r.start) })
	// Watches close when their pods end, so they are read while those pods run.
	someEnd := slices.ContainsFunc(r.Scenario.Batches, endsByItself)
	if someEnd {
		r.background.Go(func() { r.readWatchesAsPodsStart(ctx) })
	}
	if slices.ContainsFunc(r.Scenario.Steps, func(s scenarios.Step) bool {
		return s.Do == scenarios.RestartKubelet || s.Do == scenarios.RebootNode
	}) {
		r.background.Go(func() { r.readWatchesInOutages(ctx) })
	}
	if !someEnd && len(r.Scenario.Steps) == 0 {
		return
	}
	for _, batch := range r.Scenario.Batches {
		r.background.Go(func() {
			if r.timelines.AwaitBatch(ctx, batch.Name) == nil {
				r.recorder.ReadWatches(ctx)
			}
		})
	}
}

// endsByItself reports whether a batch's pods may end without a step.
func endsByItself(b scenarios.Batch) bool {
	for _, p := range b.Programs {
		if p.ExitAfter != nil {
			return true
		}
	}
	return b.Churn != nil || b.Kind == scenarios.KindJob || b.Kind == scenarios.KindCronJob
}

// readWatchesAsPodsStart covers a batch whose first pods end before its last pods are ready.
func (r *run) readWatchesAsPodsStart(ctx context.Context) {
	for seen, left := 0, extraReadings; left > 0 && retry.Sleep(ctx, extraRest) == nil; {
		if started := r.timelines.Summary().Started; started > seen {
			seen, left = started, left-1
			r.recorder.ReadWatches(ctx)
		}
	}
}

// readWatchesInOutages proves that the old kubelet's watches closed before the new
// kubelet's opened. Without that proof, both could have been open at the same time.
func (r *run) readWatchesInOutages(ctx context.Context) {
	// At the first reading, the kubelet may not have ended yet.
	const readings = 2
	for looks := 0; retry.Sleep(ctx, extraRest) == nil; {
		if looks++; !r.workload.Outages.Ongoing() {
			looks = 0
		} else if looks <= readings {
			r.recorder.ReadWatches(ctx)
		}
	}
}

func (r *run) readEvidence(ctx context.Context) {
	if r.recorder != nil {
		r.recorder.Read(ctx)
	}
}

func (r *run) evidenceSoFar() (*results.Evidence, error) {
	if r.recorder == nil {
		return new(results.Evidence), nil
	}
	return r.recorder.SoFar(r.start), nil
}

// keepEvidence takes the final readings of a trial that was launched, and stores them.
func (r *run) keepEvidence(ctx context.Context) error {
	if r.result.Valid {
		r.history.Look(ctx)
	}
	historyErr := r.Evidence.SetHistory(r.history.SoFar(r.start))
	if r.recorder == nil {
		return historyErr
	}
	if !r.result.Valid {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, invalidReadLimit)
		defer cancel()
	}
	e, notes, err := r.recorder.End(ctx, r.start)
	r.result.Notes = append(r.result.Notes, notes...)
	return errors.Join(historyErr, r.invalidate(errors.Join(err, r.Evidence.SetEvidence(e))))
}

// recordUnappliedFaults adds the faults that have applied to no call to the trial's omissions.
func (r *run) recordUnappliedFaults() {
	if injector, ok := r.Cluster.(cluster.Injector); ok {
		unmet := injector.Unmet()
		for i, f := range r.Scenario.Faults {
			if f.HasEffect() && !f.Avoidable && slices.Contains(unmet, i) {
				r.result.Omit(results.FaultNotApplied, i)
			}
		}
	}
	if r.operator != nil && r.Scenario.Operator.Fault.Kind != scenarios.FaultNone && !r.operator.FaultApplied() {
		r.result.Omit(results.OperatorFaultNotApplied, 0)
	}
}
