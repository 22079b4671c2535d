package trial

import (
	"context"
	"slices"
	"time"

	"github.com/podstall/podstall/harness/internal/observe"
	"github.com/podstall/podstall/harness/internal/retry"
	"github.com/podstall/podstall/harness/internal/step"
	"github.com/podstall/podstall/harness/internal/symptom"
	"github.com/podstall/podstall/harness/measure"
	"github.com/podstall/podstall/harness/results"
	"github.com/podstall/podstall/internal/quantity"
	"github.com/podstall/podstall/scenarios"
)

const (
	// pollInterval decides only how soon a trial ends. No pod's time depends on it.
	pollInterval = 200 * time.Millisecond
	// quietFor is how long no invariant must be pending before a trial ends. It gives the last step
	// time to take effect on the node, and a controller time to replace a pod.
	quietFor = 3 * time.Second
)

// await waits until the trial is over. It returns the time of the end, and the outcome to give
// to pods that were not ready by then.
func (r *run) await(ctx context.Context) (end time.Time, unfinished results.Outcome, err error) {
	for err == nil {
		if _, _, over := r.over(); over {
			// The watch may be behind the API server, so let it catch up and check again.
			if err = r.watch.Sync(ctx); err != nil {
				break
			}
			if end, unfinished, over := r.over(); over {
				return end, unfinished, nil
			}
		}
		err = retry.Sleep(ctx, pollInterval)
	}
	return time.Now(), results.OutcomeStopped, err
}

// over reports whether the trial can end, going by what the watch has delivered so far.
func (r *run) over() (end time.Time, unfinished results.Outcome, over bool) {
	// idle is read first, because work changes the pods before it releases its hold.
	idle, summary, now := r.schedule.Idle(), r.timelines.Summary(), time.Now()
	back, deadline := r.workload.Outages.LastEnd(now), r.schedule.Deadline(summary.Newest)
	r.timelines.Disturb(back)
	// Even with a short timeout, a restart must have time to affect the pods.
	if shown := back.Add(step.Settling); shown.After(deadline) {
		deadline = shown
	}
	if !now.Before(deadline) {
		return deadline, results.OutcomeTimeout, true
	}
	done := idle && summary.Waiting == 0 && !r.timelines.NeedTime(r.patience(now), now)
	if r.checksInvariants() {
		// Readiness does not tell whether an invariant is pending. One may be pending for a pod that is
		// ready or deleted, and none for a pod that never becomes ready.
		s := r.Scenario.Symptom
		onlyInvariants := !s.HasTimeLimit() && s.Metric == "" && s.Log == "" && len(r.Scenario.AllGates()) == 0
		done = r.invariantsSoFar(now).quiet && idle && (done || onlyInvariants)
	}
	return now, results.OutcomeStopped, done || r.StopEarly && r.settled(now)
}

// settled reports whether waiting longer could not change the symptom's verdict.
func (r *run) settled(now time.Time) bool {
	s, idle := r.Scenario.Symptom, r.schedule.Idle()
	if s == nil || r.checksInvariants() && r.invariantsSoFar(now).violated != symptom.Present {
		return false
	}
	soFar := r.trialSoFar(now)
	if s.Violates == "" && soFar.Omitted(results.StepNotRun) {
		return false
	}
	// Nothing is read from a file, so nothing can fail.
	seen := measure.Observations{Trial: soFar, Evidence: r.evidenceSoFar, Live: true}
	switch verdict, _ := symptom.OfValues(s, seen); verdict {
	case symptom.Present:
		// The components' logs are available only after the cluster ends. Until then, only
		// an event can prove that the text appeared.
		return s.Log == "" || r.events.Any(symptom.InEvent(s.Log))
	case symptom.Absent:
		// A pod that is still to be launched or deleted could yet match.
		return idle
	default:
		return false
	}
}

// patience says how long pods that are ready must still be watched.
func (r *run) patience(now time.Time) observe.Patience {
	gates, symptom := r.Scenario.AllGates(), r.Scenario.Symptom
	switch {
	case slices.ContainsFunc(gates, func(g scenarios.Gate) bool { return needsTime(g.Metric) }),
		symptom != nil && needsTime(symptom.Metric) && !r.settled(now):
		return observe.Thorough
	case len(gates) > 0 || step.Restarts(r.Scenario):
		// Every gate also compares the pods' health, whatever its metric is.
		return observe.Brief
	}
	return observe.Impatient
}

// needsTime reports whether a metric counts what happens to pods after they are ready.
func needsTime(m quantity.Name) bool {
	return m == quantity.Restarts || m == quantity.ReadyFlips
}

// invariants holds the result of the last check of a violates symptom.
type invariants struct {
	violated symptom.Presence
	// quiet is set if nothing has been pending for quietFor.
	quiet bool
	// lastPending is when something was last pending, and next is when to check again.
	lastPending, next time.Time
}

func (r *run) checksInvariants() bool {
	return r.Scenario.Symptom != nil && r.Scenario.Symptom.Violates != ""
}

// invariantsSoFar checks the history. It caches the result, so that checking takes at most 10% of the time.
func (r *run) invariantsSoFar(now time.Time) invariants {
	p := &r.invariants
	// A result that would end the trial is never taken from the cache.
	if now.Before(p.next) && !p.quiet {
		return *p
	}
	soFar := r.trialSoFar(now)
	violated, pending := symptom.OfViolations(r.Scenario, soFar, r.history.SoFar(r.start))
	missing := slices.ContainsFunc(soFar.Pods, func(pod results.Pod) bool { return pod.UID == "" })
	if pending || missing || !r.schedule.Idle() || p.lastPending.IsZero() {
		p.lastPending = now
	}
	p.violated, p.quiet = violated, now.Sub(p.lastPending) > quietFor
	p.next = now.Add(max(time.Second, 10*time.Since(now)))
	return *p
}

func (r *run) trialSoFar(now time.Time) *results.Trial {
	t := &results.Trial{Valid: true, Nodes: r.result.Nodes}
	r.record(t, now, results.OutcomeStopped)
	return t
}
