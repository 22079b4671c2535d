package scenarios

import (
	"fmt"
	"math"
	"time"
)

// An Estimate is a rough range of time. No scenario says how long its pods will wait,
// so at the least they start at once, and at the most every trial waits for its timeout.
type Estimate struct{ Least, Most time.Duration }

// A cluster takes about this long to start and stop: a local one, and one of kind.
const fastestCluster, slowestCluster = 5 * time.Second, 20 * time.Second

// TrialTime estimates one trial, with its cluster. The scenario's defaults must have been set.
func (s *Scenario) TrialTime() Estimate {
	// launched holds the time of each batch's last launch. What waits for a batch counts from there.
	launched := map[string]time.Duration{}
	var last time.Duration
	for _, b := range s.Batches {
		at := launched[b.AfterReady] + b.After.Std()
		if b.Rate > 0 {
			at += time.Duration(float64(b.Pods-1) / b.Rate * float64(time.Second))
		}
		if launched[b.Name] = at; b.Churn != nil {
			at += time.Duration(b.Churn.Cycles) * b.Churn.Lifetime.Std()
		}
		last = max(last, at)
	}
	for _, step := range s.Steps {
		repeats := time.Duration(max(step.Times-1, 0)) * step.Every.Std()
		last = max(last, launched[step.Origin().Batch]+step.At.Std()+repeats+step.Down.Std())
	}
	return Estimate{fastestCluster + last, slowestCluster + s.LaunchJitter.Std() + last + s.Timeout.Std()}
}

// RunTime estimates the rounds that fall to one of so many shards, with so many trials side by side.
// The most includes the rounds that maxTrials may add.
func (p *Plan) RunTime(shards, parallel int) Estimate {
	var round, slowest Estimate
	for _, c := range p.Cases {
		trial := c.Scenario.TrialTime()
		round = Estimate{round.Least + trial.Least, round.Most + trial.Most}
		slowest = Estimate{max(slowest.Least, trial.Least), max(slowest.Most, trial.Most)}
	}
	all := func(perRound time.Duration, rounds int) time.Duration {
		return perRound * time.Duration(math.Ceil(float64(rounds)/float64(max(shards, 1)))) /
			time.Duration(max(parallel, 1))
	}
	return Estimate{
		max(slowest.Least, all(round.Least, p.Scenario.Trials)),
		max(slowest.Most, all(round.Most, max(p.Scenario.Trials, p.Scenario.MaxTrials))),
	}
}

// String gives the range, as in "30 s to 12 min".
func (e Estimate) String() string { return Roughly(e.Least) + " to " + Roughly(e.Most) }

// Roughly writes a time in one unit, as in "12 min".
func Roughly(d time.Duration) string {
	switch {
	case d < time.Minute:
		return fmt.Sprintf("%.0f s", d.Seconds())
	case d < 3*time.Hour:
		return fmt.Sprintf("%.0f min", d.Minutes())
	}
	return fmt.Sprintf("%.0f h", d.Hours())
}
