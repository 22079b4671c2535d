// Package compare turns timings into verdicts that a CI gate can rest on.
//
// Each trial is reduced to one number, as the pods of a trial share a kubelet
// and are not independent. Variants are compared by the Hodges-Lehmann ratio of
// those numbers and its exact rank interval. A pod that never started is a time
// somewhere beyond the end of its watch, and each end of an interval assumes
// the value that is least favourable to it.
package compare

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/podstall/podstall/harness/results"
	"github.com/podstall/podstall/scenarios"
)

// errorRate is shared among all the comparisons and looks of a gate.
const errorRate = 0.05

// ErrNothingToCompare means that there is one variant and no absolute limit.
var ErrNothingToCompare = errors.New("there is one variant and nothing to compare it with")

// GateOf returns the run's gate, or the default one if it has none.
func GateOf(run *results.Run) scenarios.Gate {
	if run.Scenario.Gate == nil {
		return DefaultGate()
	}
	return withDefaults(*run.Scenario.Gate)
}

// DefaultGate allows the p95 of ready times to grow by a fifth.
func DefaultGate() scenarios.Gate { return withDefaults(scenarios.Gate{}) }

func withDefaults(gate scenarios.Gate) scenarios.Gate {
	gate.Metric = cmp.Or(gate.Metric, scenarios.MetricReady)
	gate.Stat = cmp.Or(gate.Stat, scenarios.StatP95)
	gate.MaxRatio = cmp.Or(gate.MaxRatio, 1.2)
	return gate
}

// CheckGate says why a gate, with every field filled in, cannot be applied.
func CheckGate(gate scenarios.Gate) error {
	switch _, known := percentOf(gate.Stat); {
	case gate.Metric != scenarios.MetricReady && gate.Metric != scenarios.MetricStarted:
		return fmt.Errorf("unknown metric %q; use started or ready", gate.Metric)
	case !known:
		return fmt.Errorf("unknown statistic %q; use p50, p95, p99 or max", gate.Stat)
	case !(gate.MaxRatio > 0) || math.IsInf(gate.MaxRatio, 0):
		return fmt.Errorf("the largest ratio is %v; use a positive number, such as 1.2 for a fifth slower", gate.MaxRatio)
	case gate.MinDelta < 0 || gate.Max < 0:
		return errors.New("a limit in time cannot be negative")
	}
	return nil
}

// Run judges each variant of a run against the first.
func Run(run *results.Run, gate scenarios.Gate) (*Result, error) {
	return Within(FromRun(run, gate.Metric), gate)
}

// Runs judges one run against an earlier one.
func Runs(baseline, candidate *results.Run, gate scenarios.Gate) (*Result, error) {
	return Between(FromRun(baseline, gate.Metric), FromRun(candidate, gate.Metric), gate)
}

// Within judges each variant of a source against the first, round by round.
func Within(src *Source, gate scenarios.Gate) (*Result, error) {
	gate = withDefaults(gate)
	if err := CheckGate(gate); err != nil {
		return nil, err
	}
	if len(src.samples) == 0 || len(src.samples) == 1 && gate.Max == 0 {
		return nil, fmt.Errorf("%w; add a second variant (in CSV, a variant column) or a second run, or set an absolute limit (--max, or gate.max)", ErrNothingToCompare)
	}
	alpha := errorRate / float64(max(1, len(src.samples)-1))
	if src.run != nil {
		alpha = currentLook(src.run).alpha
	}
	warnings := slices.Clone(src.warnings)
	if len(src.samples) == 1 {
		return newResult(gate, []match{{candidate: src.samples[0], gate: gate, alpha: alpha}}, warnings), nil
	}
	var matches []match
	baseline := &src.samples[0]
	for i, candidate := range src.samples[1:] {
		shared, _ := baseline.sharedWith(candidate)
		paired := src.run != nil || len(shared.trials) > 0
		matches = append(matches, match{baseline, candidate, paired, gate, alpha})
		if src.run != nil {
			warnings = append(warnings, workloadWarnings(baseline.name, candidate.name, src.run.Variants[0].Scenario, src.run.Variants[i+1].Scenario)...)
		} else if !paired {
			warnings = append(warnings, fmt.Sprintf("%s and %s have no trial number in common, so they are not paired by round.", baseline.name, candidate.name))
		}
	}
	return newResult(gate, matches, warnings), nil
}

// Between judges the variants of candidate against those of the same name in
// baseline, or against its only one. Separate runs cannot be paired.
func Between(baseline, candidate *Source, gate scenarios.Gate) (*Result, error) {
	gate = withDefaults(gate)
	if err := CheckGate(gate); err != nil {
		return nil, err
	}
	warnings := slices.Concat(
		[]string{"Two separate runs cannot be paired, and the interval leaves out any drift between them; for a firmer answer, run both as variants of one run."},
		baseline.warnings, candidate.warnings, environmentWarnings(baseline.run, candidate.run))
	var matches []match
	var unmatched []string
	for j, c := range candidate.samples {
		i := slices.IndexFunc(baseline.samples, func(b sample) bool { return b.name == c.name })
		if len(baseline.samples) == 1 {
			i = 0
		}
		if i < 0 {
			unmatched = append(unmatched, c.name)
			continue
		}
		b := baseline.samples[i]
		if b.name == c.name {
			b.name, c.name = b.name+" (baseline)", c.name+" (candidate)"
		}
		if baseline.run != nil && candidate.run != nil {
			warnings = append(warnings, workloadWarnings(b.name, c.name, baseline.run.Variants[i].Scenario, candidate.run.Variants[j].Scenario)...)
		}
		matches = append(matches, match{baseline: &b, candidate: c, gate: gate})
	}
	if len(matches) == 0 {
		return nil, fmt.Errorf("%s has the variants %s and %s has %s; give the two a variant name in common, or use a baseline with one variant",
			baseline.name, baseline.variantNames(), candidate.name, candidate.variantNames())
	}
	for i := range matches {
		matches[i].alpha = errorRate / float64(len(matches))
	}
	result := newResult(gate, matches, warnings)
	if len(unmatched) > 0 {
		unjudged := Check{Inconclusive,
			fmt.Sprintf("%s has no variant %s, which therefore could not be judged.", baseline.name, strings.Join(unmatched, " or ")),
			"Use a baseline with the same variants or with only one, or compare the candidate's own variants by giving it alone."}
		result.Check = gravest([]Check{result.Check, unjudged})
		if result.Check != unjudged {
			result.Warnings = append(result.Warnings, unjudged.Reason)
		}
	}
	return result, nil
}

func (s *Source) variantNames() string {
	names := make([]string, len(s.samples))
	for i, v := range s.samples {
		names[i] = v.name
	}
	return strings.Join(names, ", ")
}

func newResult(gate scenarios.Gate, matches []match, warnings []string) *Result {
	r := &Result{Gate: gate}
	var checks []Check
	for _, m := range matches {
		c := m.judge()
		r.Comparisons, checks = append(r.Comparisons, c), append(checks, c.Check)
		warnings = append(warnings, m.warnings()...)
	}
	r.Check = gravest(checks)
	if r.Verdict == Pass && len(checks) > 1 {
		r.Reason = fmt.Sprintf("All %d candidates keep the limits on %s.", len(checks), matches[0].measure())
	}
	for _, w := range warnings {
		if !slices.Contains(r.Warnings, w) {
			r.Warnings = append(r.Warnings, w)
		}
	}
	return r
}
