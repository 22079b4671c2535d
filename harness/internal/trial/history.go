package trial

import (
	"context"
	"slices"
	"time"

	"github.com/podstall/podstall/harness/internal/observe/history"
	"github.com/podstall/podstall/harness/internal/symptom"
	"github.com/podstall/podstall/harness/results"
)

// quietFor is how long nothing must be pending before a trial ends. It gives the last step the time to
// show on the node, and a controller the time to replace a pod.
const quietFor = 3 * time.Second

// promises is how the invariants of a violates symptom stood when they were last judged.
type promises struct {
	violated symptom.Presence
	quiet    bool
	// lastPending is when something was last pending, and next when to judge again.
	lastPending, next time.Time
}

func (r *run) judgesPromises() bool {
	return r.Scenario.Symptom != nil && r.Scenario.Symptom.Violates != ""
}

func (r *run) followNodes(ctx context.Context) {
	// By default, the nodes are left alone while pods start: their logs can be read later.
	pace := history.Pace{Share: 0.005, Rest: 2 * time.Second, Quiet: 2 * time.Second}
	if r.judgesPromises() {
		pace = history.Pace{Share: 0.1, Rest: 500 * time.Millisecond}
	} else if r.NoEvidence {
		return
	}
	r.background.Go(func() { r.history.Follow(ctx, r.Cluster, r.client, r.start, pace) })
}

// promisesSoFar judges the history, in a tenth of the time at most.
func (r *run) promisesSoFar(now time.Time) promises {
	p := &r.promises
	// An answer that would end the trial is never an old one.
	if now.Before(p.next) && !p.quiet {
		return *p
	}
	soFar := results.Trial{Valid: true, Nodes: r.result.Nodes}
	r.record(&soFar, now, results.OutcomeStopped)
	violated, pending := symptom.OfViolations(r.Scenario, &soFar, r.history.SoFar(r.start))
	owed := slices.ContainsFunc(soFar.Pods, func(pod results.Pod) bool { return pod.UID == "" })
	if pending || owed || !r.schedule.Idle() || p.lastPending.IsZero() {
		p.lastPending = now
	}
	p.violated, p.quiet = violated, now.Sub(p.lastPending) > quietFor
	p.next = now.Add(max(time.Second, 10*time.Since(now)))
	return *p
}

func (r *run) keepHistory(ctx context.Context) error {
	if !r.launched.Load() {
		return nil
	}
	if r.result.Valid {
		r.history.Look(ctx)
	}
	return r.Evidence.SetHistory(r.history.SoFar(r.start))
}
