package search

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/podstall/podstall/harness/measure"
	"github.com/podstall/podstall/harness/results"
	"github.com/podstall/podstall/internal/quantity"
	"github.com/podstall/podstall/internal/stats"
	"github.com/podstall/podstall/internal/words"
	"github.com/podstall/podstall/scenarios"
)

// A Measure says which number stands for a trial.
type Measure struct {
	Metric quantity.Name `json:"metric"`
	Stat   stats.Stat    `json:"stat"`
	// Batch limits it to one batch's pods.
	Batch string `json:"batch,omitempty"`
}

func measureOf(g scenarios.Gate) Measure { return Measure{g.Metric, g.Statistic(), g.Batch} }

func (m Measure) String() string { return m.Metric.Quantity().Title(string(m.Stat), m.Batch) }

func (m Measure) format(r stats.Range) string { return r.Format(m.Metric.Quantity().Unit) }

// onlyScenario returns the scenario of the only case, for a search that makes its own
// variants. It validates the measure as if it were the scenario's gate.
func (m Measure) onlyScenario(cases []scenarios.Case) (scenarios.Scenario, error) {
	if len(cases) != 1 {
		return scenarios.Scenario{}, fmt.Errorf("the scenario has %s; choose one with --variant: %s",
			words.Count(len(cases), "variant"), namesOf(cases))
	}
	s := cases[0].Scenario
	s.Expect, s.Gate, s.Gates = "", &scenarios.Gate{Metric: m.Metric, Stat: m.Stat, Batch: m.Batch}, nil
	_, err := s.Plan()
	s.Gate = nil
	return s, err
}

// failed reports whether a trial's workload did not run: a component crashed, or a
// pod never got ready or did not stay so. An invalid trial can show that too.
func (m Measure) failed(t *results.Trial) bool {
	return t.Crash != nil || slices.ContainsFunc(t.Pods, func(p results.Pod) bool {
		stalled := p.Outcome == results.OutcomeTimeout && (m.Metric != quantity.Started || p.Started == nil)
		return (stalled || p.LostReady != nil) && p.Batch == cmp.Or(m.Batch, p.Batch)
	})
}

// read returns a trial's number, and false if it did not measure the quantity.
// A failed trial's number is unbounded, whatever the statistic or the quantity:
// a workload that does not run is neither fast nor cheap.
func (m Measure) read(t *results.Trial) (stats.Range, bool, error) {
	if !t.Valid {
		return stats.AtLeast(0), true, nil
	}
	values, err := measure.Of(t, m.Metric.Quantity().Name)
	d := stats.NewDistribution(measure.Ranges(measure.InBatch(values, m.Batch)))
	if d.Unfinished() > 0 {
		return d.Stat(stats.Max), true, err
	}
	value := d.Stat(m.Stat)
	if m.failed(t) {
		value.High = math.Inf(1)
	}
	return value, d.Len() > 0, err
}

// watchMeasure returns the oracle of one case, whose tally holds each valid trial's number.
// A trial whose range lies on both sides of one of the limits is invalid.
func (l Lab) watchMeasure(name string, s scenarios.Scenario, m Measure, limits ...float64) oracle {
	return l.watch(name, scenarios.Case{Name: name, Scenario: s}, func(t *tally, trial *results.Trial) error {
		failed := m.failed(trial)
		switch missing := l.unperformed(trial); {
		case failed:
			t.failed++ // A stall can keep steps from running, and is still a result.
		case !trial.Valid:
			t.addInvalid(trial.InvalidReason)
			return nil
		case len(missing) > 0:
			t.addInvalid(missing[0])
			return nil
		}
		value, ok, err := m.read(trial)
		if !ok {
			t.invalid++
			return cmp.Or(err, fmt.Errorf("%w: its trials do not measure the %s; "+
				"choose another --metric, or add the steps that it needs", errCannotRun, m))
		}
		// A failed trial breaks any limit.
		if !failed && slices.ContainsFunc(limits, func(l float64) bool { return value.Low <= l && l < value.High }) {
			t.addInvalid(fmt.Sprintf("the %s was %s, which may be on either side of the limit", m, m.format(value)))
			return err
		}
		t.clean++
		t.values, t.trials = append(t.values, value), append(t.trials, trial)
		return err
	}, func(t tally) string {
		var values []string
		for _, v := range t.values {
			values = append(values, m.format(v))
		}
		return m.String() + " " + cmp.Or(strings.Join(values, ", "), "not known") + t.invalidText()
	})
}

func median(values []stats.Range) stats.Range { return stats.NewDistribution(values).Median() }

// busyWarnings warns if an answer depends on trials from a saturated machine.
func busyWarnings(tallies ...tally) []string {
	busy, all := 0, 0
	for _, t := range tallies {
		for _, trial := range t.trials {
			if all++; trial.Saturated {
				busy++
			}
		}
	}
	if busy == 0 {
		return nil
	}
	return []string{fmt.Sprintf("the machine was saturated in %d of %s, so other work may have slowed them; "+
		"use an idle machine, or a lower --parallel", busy, words.Count(all, "trial"))}
}

func namesOf(cases []scenarios.Case) string {
	var names []string
	for _, c := range cases {
		names = append(names, c.Name)
	}
	return strings.Join(names, ", ")
}
