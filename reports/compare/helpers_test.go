package compare

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/podstall/podstall/harness/results"
	"github.com/podstall/podstall/scenarios"
)

// In a test's timings, never is a pod that was watched until the timeout, and a
// nil trial is an invalid one.
const (
	never   = -1
	timeout = 600
)

var noRatio = scenarios.Ratio(math.Inf(1))

// timings holds the pods' times of each of a variant's trials.
type timings [][]float64

// each makes trials of one pod.
func each(times ...float64) timings {
	trials := make(timings, len(times))
	for i, t := range times {
		trials[i] = []float64{t}
	}
	return trials
}

// around makes n trials of one pod that differ by a few percent.
func around(seconds float64, n int) timings {
	times := make([]float64, n)
	for i := range times {
		times[i] = seconds * (1 + 0.02*math.Sin(float64(i)+seconds))
	}
	return each(times...)
}

func (t timings) with(trial int, pods ...float64) timings {
	t[trial] = pods
	return t
}

// runOf makes a run whose variants are named a, b, c and so on.
func runOf(variants ...timings) *results.Run {
	run := &results.Run{}
	run.Scenario.Trials = len(variants[0])
	for i, trials := range variants {
		name := string(rune('a' + i))
		run.Variants = append(run.Variants, results.Variant{Name: name})
		for round, times := range trials {
			t := results.Trial{Variant: name, Round: round + 1, Valid: times != nil, Pods: make([]results.Pod, len(times))}
			for p := range times {
				if t.Pods[p].ObservedFor = timeout; times[p] != never {
					t.Pods[p].Started, t.Pods[p].Ready = &times[p], &times[p]
				}
			}
			run.Trials = append(run.Trials, t)
		}
	}
	return run
}

func judged(t testing.TB, run *results.Run, gate scenarios.Gate) *Result {
	t.Helper()
	result, err := judgeOne(run, gate)
	if err != nil {
		t.Fatal(err)
	}
	return result
}

func seeded(seed uint64) *rand.Rand { return rand.New(rand.NewPCG(seed, 0)) }

func near(a, b, tolerance float64) bool { return a == b || math.Abs(a-b) <= tolerance }

func judgeOne(run *results.Run, g scenarios.Gate) (*Result, error) {
	return Judge([]scenarios.Gate{g}, FromRun(run))
}

func judgeTwo(before, after *results.Run, g scenarios.Gate) (*Result, error) {
	return Judge([]scenarios.Gate{g}, FromRun(before), FromRun(after))
}
