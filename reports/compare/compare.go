// Package compare turns measurements into verdicts that a CI gate can rest on.
//
// Each trial is reduced to one number, as the pods of a trial share a kubelet
// and are not independent. Variants are compared by the Hodges-Lehmann ratio of
// those numbers and its exact rank interval. A pod that never started is a time
// somewhere beyond the end of its watch, and each end of an interval assumes
// the value that is least favourable to it. docs/comparing.md has the rules.
package compare

import (
	"io"

	"github.com/podstall/podstall/harness/results"
	"github.com/podstall/podstall/internal/stats"
	"github.com/podstall/podstall/reports/internal/gate"
	"github.com/podstall/podstall/scenarios"
)

type (
	// A Verdict says whether a limit was kept.
	Verdict = gate.Verdict
	// A Check is a verdict with its grounds.
	Check = gate.Check
	// A Result is the verdict of one gate or of several: the gravest of their comparisons.
	Result = gate.Result
	// A Comparison judges one candidate.
	Comparison = gate.Comparison
	// A Side sums up one variant's trials.
	Side = gate.Side
	// A Source holds the trials of a run or of a CSV file.
	Source = gate.Source
	// A Range holds a value that is known only to lie between Low and High.
	Range = stats.Range
	// A Distribution is a set of values, some of which may be unbounded.
	Distribution = stats.Distribution
	// A Rate is how often trials showed the symptom, with its exact 95% interval.
	Rate = stats.Rate
)

// The verdicts.
const (
	Pass         = gate.Pass
	Fail         = gate.Fail
	Inconclusive = gate.Inconclusive
)

// ErrNothingToCompare means that there is one variant and no absolute limit.
var ErrNothingToCompare = gate.ErrNothingToCompare

// Decide gives a run, its merged shards or its table a verdict, by gates and by its expect.
func Decide(gates []scenarios.Gate, sources ...*Source) (*Result, error) {
	return gate.Decide(gates, sources...)
}

// Judge applies gates, which share the error rate. With one source, each of its
// variants is held against its first, round by round. With two, each variant of
// the second is held against its namesake in the first, or against its only one.
func Judge(gates []scenarios.Gate, sources ...*Source) (*Result, error) {
	return gate.Judge(gates, sources...)
}

// FromRun takes the trials of a run.
func FromRun(run *results.Run) *Source { return gate.FromRun(run) }

// ReadCSV reads a table with a row for each pod. Columns are found by their headers.
// The name appears in messages, and names the variant if no column does.
func ReadCSV(r io.Reader, name string) (*Source, error) { return gate.ReadCSV(r, name) }

// GatesOf returns the run's gates, with their defaults, or nil if it has none.
func GatesOf(run *results.Run) []scenarios.Gate { return gate.Of(run) }

// GateOf returns the run's first gate, or the default one if it has none.
func GateOf(run *results.Run) scenarios.Gate { return append(GatesOf(run), DefaultGate())[0] }

// DefaultGate allows ready times to grow by a fifth.
func DefaultGate() scenarios.Gate { return gate.WithDefaults(scenarios.Gate{}) }

// CheckGate says why a gate, with every field filled in, cannot be applied.
func CheckGate(g scenarios.Gate) error { return gate.Validate(g) }

// Run judges each variant of a run against the first, by one gate.
func Run(run *results.Run, g scenarios.Gate) (*Result, error) {
	return Judge([]scenarios.Gate{g}, FromRun(run))
}

// Runs judges one run against an earlier one, by one gate.
func Runs(baseline, candidate *results.Run, g scenarios.Gate) (*Result, error) {
	return Judge([]scenarios.Gate{g}, FromRun(baseline), FromRun(candidate))
}

// Rounds says how many rounds the run should have in all: its scenario's trials,
// and more, up to maxTrials, for as long as its gates together are inconclusive.
func Rounds(run *results.Run) int { return gate.Rounds(run) }

// PlanWarnings says, before any time is spent, why a plan's gates could not pass.
func PlanWarnings(plan scenarios.Plan) []string { return gate.PlanWarnings(plan) }

// RateOf counts the valid trials that could tell whether the symptom showed.
func RateOf(trials []results.Trial) Rate { return gate.RateOf(trials) }

// NewDistribution sorts values into a Distribution.
func NewDistribution(values []Range) Distribution { return stats.NewDistribution(values) }

// TimeOf returns a pod's started or ready time. One that was not seen runs from
// the end of the pod's watch to +Inf, and one that an outage left in doubt is a range.
func TimeOf(pod *results.Pod, metric scenarios.Metric) Range {
	name, seen := scenarios.MetricReady, pod.Ready
	if metric == scenarios.MetricStarted {
		name, seen = metric, pod.Started
	}
	if doubt, ok := pod.Ranges[string(name)]; ok {
		return Range(doubt)
	}
	if seen == nil {
		return stats.AtLeast(pod.ObservedFor)
	}
	return stats.Exactly(*seen)
}
