package compare

import (
	"fmt"

	"github.com/podstall/podstall/harness/results"
	"github.com/podstall/podstall/scenarios"
)

// A Source holds the timings of a run or of a CSV file, for one metric.
type Source struct {
	name    string
	samples []sample
	// run is nil for timings from elsewhere.
	run      *results.Run
	warnings []string
}

// A sample is one variant's trials.
type sample struct {
	name    string
	trials  []trial
	invalid int
	// missing counts the trials that were planned and are not there.
	missing int
}

// A trial is valid and has at least one pod.
type trial struct {
	// round is a label, as a CSV file may name its trials as it likes.
	round string
	pods  Distribution
}

// FromRun takes the timings of a run.
func FromRun(run *results.Run, metric scenarios.Metric) *Source {
	src := &Source{name: run.Scenario.Name, run: run}
	if len(run.Dirs) > 0 {
		src.name = run.Dirs[0]
	}
	planned := max(run.Scenario.Trials, lastRound(run))
	for _, v := range run.Variants {
		trials := run.TrialsOf(v.Name)
		s := sample{name: v.Name, missing: max(0, planned-len(trials))}
		saturated := 0
		for _, t := range trials {
			if !t.Valid || len(t.Pods) == 0 {
				s.invalid++
				continue
			}
			if t.Saturated {
				saturated++
			}
			times := make([]Range, len(t.Pods))
			for i := range t.Pods {
				times[i] = TimeOf(&t.Pods[i], metric)
			}
			s.trials = append(s.trials, trial{fmt.Sprint(t.Round), NewDistribution(times)})
		}
		if saturated > 0 {
			src.warnings = append(src.warnings, fmt.Sprintf(
				"The machine was saturated in %s of %s, so other work may have slowed them; use a quiet machine or a lower --parallel.",
				count(saturated, "trial"), v.Name))
		}
		src.samples = append(src.samples, s)
	}
	return src
}

func lastRound(run *results.Run) int {
	last := 0
	for _, t := range run.Trials {
		last = max(last, t.Round)
	}
	return last
}

// stats reduces each trial to one number: the trial is the unit, not the pod.
func (s sample) stats(stat scenarios.Stat) []Range {
	values := make([]Range, len(s.trials))
	for i, t := range s.trials {
		values[i] = t.pods.Stat(stat)
	}
	return values
}

func (s sample) byRound() map[string]Distribution {
	rounds := make(map[string]Distribution, len(s.trials))
	for _, t := range s.trials {
		rounds[t.round] = t.pods
	}
	return rounds
}

// sharedWith keeps the trials whose round the other sample has too.
func (s sample) sharedWith(other sample) (own, others sample) {
	rounds := other.byRound()
	for _, t := range s.trials {
		if pods, ok := rounds[t.round]; ok {
			own.trials = append(own.trials, t)
			others.trials = append(others.trials, trial{t.round, pods})
		}
	}
	return own, others
}
