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

// pollInterval decides only how soon a trial ends. No pod's time depends on it.
const pollInterval = 200 * time.Millisecond

// await returns when the trial ended, and the outcome of pods that were not
// ready by then.
func (r *run) await(ctx context.Context) (end time.Time, unfinished results.Outcome, err error) {
	for err == nil {
		if _, _, over := r.over(); over {
			// Ending is a claim about the pods, so it must rest on all the news.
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

func (r *run) over() (end time.Time, unfinished results.Outcome, over bool) {
	// idle is read first: a hold's work shows in the pods before its release.
	idle, summary, now := r.schedule.Idle(), r.timelines.Summary(), time.Now()
	back, deadline := r.workload.Outages.LastEnd(now), r.schedule.Deadline(summary.Newest)
	r.timelines.Disturb(back)
	// However short the timeout, a restart must have the time to show what it does.
	if shown := back.Add(step.Settling); shown.After(deadline) {
		deadline = shown
	}
	if !now.Before(deadline) {
		return deadline, results.OutcomeTimeout, true
	}
	done := idle && summary.Waiting == 0 && !r.timelines.NeedTime(r.patience(now), now)
	if r.judgesPromises() {
		// A pod that never gets ready may owe nothing, and one that is ready or gone may still owe something.
		y := r.Scenario.Symptom
		onlyPromises := y.NotReadyAfter+y.NotDeletedAfter == 0 && y.Metric == "" && y.Log == "" &&
			len(r.Scenario.AllGates()) == 0
		done = r.promisesSoFar(now).quiet && idle && (done || onlyPromises)
	}
	return now, results.OutcomeStopped, done || r.StopEarly && r.settled(now)
}

// settled reports whether waiting longer could not change the symptom's verdict.
func (r *run) settled(now time.Time) bool {
	s, idle := r.Scenario.Symptom, r.schedule.Idle()
	if s == nil {
		return false
	}
	if r.judgesPromises() && r.promisesSoFar(now).violated != symptom.Present {
		return false
	}
	soFar := results.Trial{Nodes: r.result.Nodes}
	if r.record(&soFar, now, results.OutcomeStopped); s.Violates == "" && soFar.Omitted(results.StepNotRun) {
		return false
	}
	// Nothing is read from a file, so nothing can fail.
	seen := measure.Observations{Trial: &soFar, Evidence: r.evidenceSoFar, Live: true}
	switch verdict, _ := symptom.OfValues(s, seen); verdict {
	case symptom.Present:
		// Components' logs come only when the cluster ends, so until then events
		// are the only proof of the text.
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
		// Every gate asks whether the pods fared worse, whatever its metric.
		return observe.Brief
	}
	return observe.Impatient
}

// needsTime reports whether a metric counts what happens to pods after they are ready.
func needsTime(m quantity.Name) bool {
	return m == quantity.Restarts || m == quantity.ReadyFlips
}
