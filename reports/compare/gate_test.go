package compare

import (
	"encoding/json"
	"errors"
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/podstall/podstall/harness/results"
	"github.com/podstall/podstall/internal/stats"
	"github.com/podstall/podstall/scenarios"
)

func TestVerdicts(t *testing.T) {
	stuck := func(n int) timings { return each(slices.Repeat([]float64{never}, n)...) }
	// crowd makes trials of 50 pods, of which p95 cannot see the last.
	crowd := func(n int, last float64) timings {
		return slices.Repeat(timings{append(slices.Repeat([]float64{10}, 49), last)}, n)
	}
	for _, c := range []struct {
		name     string
		variants []timings
		gate     scenarios.Gate
		want     Verdict
		says     string
	}{
		{"equal", []timings{around(10, 6), around(10.1, 6)}, scenarios.Gate{}, Pass, "within the limit of 1.2×"},
		{"faster", []timings{around(10, 6), around(2, 6)}, scenarios.Gate{}, Pass, "is 0.20× that of a"},
		{"doubled", []timings{around(10, 6), around(20, 6)}, scenarios.Gate{}, Fail, "above the limit"},
		{"exactly at the limit", []timings{each(1, 2, 3, 4, 5, 6), each(1.2, 2.4, 3.6, 4.8, 6, 7.2)}, scenarios.Gate{}, Pass, ""},
		{"drift cancels within rounds", []timings{each(1, 2, 4, 8, 16, 32), each(1.5, 3, 6, 12, 24, 48)}, scenarios.Gate{}, Fail, "1.50×"},
		{"noisy", []timings{around(10, 6), each(9, 10, 11, 13, 10, 12)}, scenarios.Gate{}, Inconclusive, "trials in all would likely settle it"},
		{"too near the limit", []timings{each(10, 10, 10, 10, 10, 10), each(10, 14.4, 11, 13.1, 12, 12)}, scenarios.Gate{}, Inconclusive, "so near the limit"},
		{"five rounds", []timings{around(10, 5), around(100, 5)}, scenarios.Gate{}, Inconclusive, "at least 6 valid trials"},
		{"two candidates share the error rate", []timings{around(10, 6), around(10, 6), around(10, 6)}, scenarios.Gate{}, Inconclusive, "at least 7"},
		{"two candidates pass", []timings{around(10, 7), around(10, 7), around(9, 7)}, scenarios.Gate{}, Pass, "All 2 candidates"},
		{"one candidate fails", []timings{around(10, 7), around(10, 7), around(30, 7)}, scenarios.Gate{}, Fail, "of c is"},

		{"a small gap is ignored", []timings{around(0.1, 6), around(0.3, 6)}, scenarios.Gate{MinDelta: "1s"}, Pass, "within the 1s that is ignored"},
		{"a large gap is not", []timings{around(1, 6), around(3, 6)}, scenarios.Gate{MinDelta: "1s"}, Fail, ""},
		{"a gap that may be small", []timings{around(1, 6), each(1.8, 1.9, 2.4, 2.5, 2.6, 2.7)}, scenarios.Gate{MinDelta: "1s"}, Inconclusive, "may be within the 1s"},

		{"alone, within", []timings{around(3, 6)}, scenarios.Gate{Max: "5s"}, Pass, "in all 6 trials"},
		{"alone, beyond", []timings{around(8, 6)}, scenarios.Gate{Max: "5s"}, Fail, "in 6 of 6"},
		{"alone, sometimes beyond", []timings{around(3, 20).with(4, 6)}, scenarios.Gate{Max: "5s"}, Inconclusive, "every trial must be within"},
		{"alone, too few", []timings{around(3, 2)}, scenarios.Gate{Max: "5s"}, Inconclusive, "at least 6"},
		{"stuck until the limit", []timings{stuck(6)}, scenarios.Gate{Max: "10m"}, Fail, ""},
		{"stuck short of the limit", []timings{stuck(6)}, scenarios.Gate{Max: "20m"}, Inconclusive, "never ready"},
		{"equal but beyond", []timings{around(8, 6), around(8, 6)}, scenarios.Gate{Max: "5s"}, Fail, "limit of 5s"},
		{"within the limit, beyond the ratio", []timings{around(2, 6), around(6, 6)}, scenarios.Gate{Max: "10s"}, Fail, "--max-ratio none, or maxRatio: none"},
		{"the limit alone", []timings{around(1, 6), around(9, 6)}, scenarios.Gate{Max: "10s", MaxRatio: noRatio}, Pass, "within the limit of 10s"},
		{"the limit alone, broken", []timings{around(12, 6), around(12, 6)}, scenarios.Gate{Max: "10s", MaxRatio: noRatio}, Fail, "limit of 10s"},
		{"only the baseline is beyond", []timings{around(8, 6), around(3, 6)}, scenarios.Gate{Max: "5s"}, Pass, ""},

		{"both stuck", []timings{stuck(30), stuck(30)}, scenarios.Gate{MaxRatio: 100, MinDelta: "1000s"}, Inconclusive, "gate cannot pass"},
		{"candidate stuck", []timings{around(10, 6), stuck(6)}, scenarios.Gate{}, Fail, "> 600 s"},
		{"baseline stuck", []timings{stuck(6), around(10, 6)}, scenarios.Gate{}, Pass, "is < 0.017×"},
		{"baseline stuck, candidate slower than its timeout", []timings{stuck(6), around(900, 6)}, scenarios.Gate{}, Inconclusive, "Raise the timeout"},
		{"stuck in 2 trials of 20", []timings{around(10, 20), around(10, 20).with(3, never).with(9, never)}, scenarios.Gate{}, Inconclusive, "about 60 trials"},
		{"slow in 2 trials of 20", []timings{around(10, 20), around(10, 20).with(3, 300).with(9, 400)}, scenarios.Gate{}, Inconclusive, "far slower than usual"},
		{"a round that is slow for both", []timings{around(10, 20).with(3, 300), around(10, 20).with(3, 300)}, scenarios.Gate{}, Pass, ""},
		{"a stuck pod that p95 hides", []timings{crowd(6, 10), crowd(6, never)}, scenarios.Gate{}, Fail, "Fisher"},
		{"a pod that stalls in every trial", []timings{crowd(6, 10), crowd(6, 100)}, scenarios.Gate{}, Fail, "stalled in 6 of 6 trials (a pod far slower than usual, at worst 100 s)"},
		{"the same slow pod on both sides", []timings{crowd(6, 100), crowd(6, 100)}, scenarios.Gate{}, Pass, ""},
		{"alone, a pod far beyond the limit", []timings{crowd(6, 100)}, scenarios.Gate{Max: "12s"}, Fail, "max ready time"},
		{"alone, a pod far beyond the limit on p95", []timings{crowd(6, 100)}, scenarios.Gate{Max: "12s", Stat: "p95"}, Inconclusive, "gate cannot pass"},
		{"a slow tail, judged by p95", []timings{crowd(6, 10), crowd(6, 20)}, scenarios.Gate{Stat: stats.P95}, Pass, ""},
		{"a slow tail, with no statistic named", []timings{crowd(6, 10), crowd(6, 20)}, scenarios.Gate{}, Fail, "max"},
		{"a slow tail, judged by max", []timings{crowd(6, 10), crowd(6, 20)}, scenarios.Gate{Stat: stats.Max}, Fail, ""},

		{"one invalid trial", []timings{around(10, 8), around(10, 8).with(2)}, scenarios.Gate{}, Pass, ""},
		{"a crashing candidate", []timings{around(10, 12), around(10, 12).with(2).with(5)}, scenarios.Gate{}, Inconclusive, "2 of 12 trials invalid"},
		{"valid trials prove a failure", []timings{around(10, 12), around(30, 12).with(2).with(5)}, scenarios.Gate{}, Fail, ""},
		{"nothing valid", []timings{make(timings, 6), make(timings, 6)}, scenarios.Gate{}, Inconclusive, "invalid"},
		{"valid but empty", []timings{around(10, 6), slices.Repeat(timings{{}}, 6)}, scenarios.Gate{}, Inconclusive, "invalid"},
		{"an unfinished run", []timings{around(10, 12), around(10, 8)}, scenarios.Gate{}, Inconclusive, "lacks 4 planned trials"},
	} {
		t.Run(c.name, func(t *testing.T) {
			got := judged(t, runOf(c.variants...), c.gate)
			if got.Verdict != c.want || !strings.Contains(got.String(), c.says) {
				t.Errorf("got %s: %s\nwant %s, saying %q", got.Verdict, got, c.want, c.says)
			}
		})
	}
}

func drawTimings(t *rapid.T, rounds int) timings {
	pod := rapid.OneOf(rapid.Float64Range(0, 20), rapid.Float64Range(9, 11), rapid.Just[float64](never))
	return rapid.SliceOfN(rapid.SliceOfN(pod, 0, 3), rounds, rounds).Draw(t, "trials")
}

func TestAnyResultIsWellFormed(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		rounds := rapid.IntRange(1, 12).Draw(t, "rounds")
		candidate := drawTimings(t, rounds)
		result, err := judgeOne(runOf(drawTimings(t, rounds), candidate), scenarios.Gate{
			MaxRatio: scenarios.Ratio(rapid.Float64Range(0.5, 1000).Draw(t, "ratio")),
			MinDelta: scenarios.Amount(time.Duration(rapid.Int64Range(0, 1e12).Draw(t, "delta")).String()),
			Max:      scenarios.Amount(time.Duration(rapid.Int64Range(0, 1e12).Draw(t, "max")).String()),
		})
		if err != nil {
			t.Fatal(err)
		}
		data, err := json.Marshal(result)
		switch c := result.Comparisons[0]; {
		case err != nil || strings.Contains(string(data), "NaN") || strings.Contains(string(data), "Inf"):
			t.Fatalf("%s: %v", data, err)
		case c.Verdict == Pass && slices.Contains(slices.Concat(candidate...), never):
			t.Fatalf("an unfinished pod passed: %s", c)
		case (c.Verdict == Inconclusive) != (c.Remedy != ""):
			t.Fatalf("%s with the remedy %q", c.Verdict, c.Remedy)
		case !(c.Interval.Low <= c.Ratio.Low && c.Ratio.Low <= c.Ratio.High && c.Ratio.High <= c.Interval.High):
			t.Fatalf("ratio %v, interval %v", c.Ratio, c.Interval)
		}
	})
}

// Whenever the unfinished pods would really have started, the interval that
// full knowledge gives lies within the one that was reported.
func TestUnfinishedPodsOnlyWidenTheInterval(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		rounds := rapid.IntRange(6, 12).Draw(t, "rounds")
		variants := []timings{drawTimings(t, rounds), drawTimings(t, rounds)}
		interval := func() stats.Range {
			result, err := judgeOne(runOf(variants...), scenarios.Gate{})
			if err != nil {
				t.Fatal(err)
			}
			return result.Comparisons[0].Interval
		}
		reported := interval()
		for _, pods := range slices.Concat(variants...) {
			for i := range pods {
				if pods[i] == never {
					pods[i] = rapid.Float64Range(timeout, 1e6).Draw(t, "truth")
				}
			}
		}
		if truth := interval(); truth.Low < reported.Low || truth.High > reported.High {
			t.Fatalf("reported %v, but the truth gives %v", reported, truth)
		}
	})
}

func TestTwoRuns(t *testing.T) {
	before, after := runOf(around(10, 4)), runOf(around(20, 4))
	after.Provider, after.Host.CPUs = "kind", 8
	after.Variants[0].Scenario.Batches = []scenarios.Batch{{Pods: 9}}
	result, err := judgeTwo(before, after, scenarios.Gate{})
	if err != nil || result.Verdict != Fail || result.Comparisons[0].Paired {
		t.Fatalf("got %+v, %v; want an unpaired failure from four trials a side", result, err)
	}
	for _, want := range []string{"drift", "provider differs", "0 CPUs against 8 CPUs", "workload differs"} {
		if !strings.Contains(strings.Join(result.Warnings, "\n"), want) {
			t.Errorf("no warning says %q: %q", want, result.Warnings)
		}
	}

	// Variants meet by name, so that a is not held against the slower b.
	result, err = judgeTwo(runOf(around(1, 6), around(10, 6)), runOf(around(1, 6), around(10, 6)), scenarios.Gate{})
	if err != nil || result.Verdict != Pass || len(result.Warnings) != 1 {
		t.Errorf("a run against its like: %+v, %v", result, err)
	}
	// A variant that has no baseline was not judged, and must not pass unseen.
	result, err = judgeTwo(runOf(around(1, 6), around(10, 6)), runOf(around(1, 6), around(10, 6), around(99, 6)), scenarios.Gate{})
	if err != nil || result.Verdict != Inconclusive || !strings.Contains(result.Reason, "no variant c") || !slices.Contains(result.Warnings, result.Reason) {
		t.Errorf("a run with a new variant: %+v, %v", result, err)
	}
	result, err = judgeTwo(runOf(around(1, 6), around(10, 6)), runOf(around(1, 6)), scenarios.Gate{})
	if err != nil || result.Verdict != Inconclusive || !strings.Contains(result.Reason, "no variant b") {
		t.Errorf("a run that lost a variant: %+v, %v", result, err)
	}
	// A lighter workload is faster on any release.
	before, after = runOf(around(10, 6)), runOf(around(2, 6))
	before.Variants[0].Scenario.Batches = []scenarios.Batch{{Pods: 9}}
	result, err = judgeTwo(before, after, scenarios.Gate{})
	if err != nil || result.Verdict != Inconclusive || !strings.Contains(result.Reason, "workload differs") {
		t.Errorf("a run with another workload: %+v, %v", result, err)
	}
}

func TestRefusals(t *testing.T) {
	if _, err := judgeOne(runOf(around(1, 6)), scenarios.Gate{}); !errors.Is(err, ErrNothingToCompare) {
		t.Errorf("a lone variant gave %v", err)
	}
	for _, gate := range []scenarios.Gate{{Metric: "x"}, {Stat: "mean"}, {MaxRatio: -1}, {MaxRatio: scenarios.Ratio(math.NaN())}, {MaxRatio: noRatio}, {Max: "-1s"}, {Metric: "apiWatches", Batch: "web"}, {Batch: "absent"}} {
		if _, err := judgeOne(runOf(around(1, 6), around(1, 6)), gate); err == nil {
			t.Errorf("%+v was accepted", gate)
		}
	}
}

func TestLooksShareTheErrorRate(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		trials, most, variants := rapid.IntRange(1, 30).Draw(t, "trials"), rapid.IntRange(0, 300).Draw(t, "most"), rapid.IntRange(2, 9).Draw(t, "variants")
		looks, spent := planCheckpoints(trials, most, variants-1), 0.0
		for i, l := range looks {
			spent += l.alpha * float64(variants-1)
			if i < len(looks)-1 && (l.rounds < stats.Paired.FewestTrials(l.alpha) || l.rounds >= looks[i+1].rounds) {
				t.Fatalf("look %d of %v is useless", i, looks)
			}
		}
		if !near(spent, stats.ErrorRate, 1e-12) || looks[len(looks)-1].rounds != max(trials, most) {
			t.Fatalf("%v spends %v", looks, spent)
		}
	})
}

func TestRounds(t *testing.T) {
	open := func(n int) *results.Run { return runOf(around(10, n), around(12, n)) }
	shard := open(6)
	shard.Shard = results.Shard{Index: 1, Count: 2}
	for _, c := range []struct {
		name string
		run  *results.Run
		want int
	}{
		{"not begun", open(0), 6}, {"under way", open(3), 6}, {"open", open(6), 12}, {"resumed", open(8), 12},
		{"still open", open(12), 24}, {"at the most", open(24), 24}, {"a shard", shard, 6},
		{"passed", runOf(around(10, 6), around(10, 6)), 6}, {"failed", runOf(around(10, 6), around(20, 6)), 6},
	} {
		c.run.Scenario = scenarios.Scenario{Trials: 6, MaxTrials: 24, Gate: &scenarios.Gate{}}
		if got := Rounds(c.run); got != c.want {
			t.Errorf("%s: %d rounds, want %d", c.name, got, c.want)
		}
	}
}

func TestPlanWarnings(t *testing.T) {
	for _, c := range []struct {
		trials, most, variants int
		says                   string
	}{{6, 0, 2, ""}, {3, 12, 2, ""}, {5, 0, 2, "--trials 6"}, {6, 0, 3, "--trials 7"}, {6, 0, 1, "gate.max"}} {
		plan := scenarios.Plan{Cases: make([]scenarios.Case, c.variants)}
		plan.Scenario = scenarios.Scenario{Trials: c.trials, MaxTrials: c.most, Gate: &scenarios.Gate{}}
		if got := strings.Join(PlanWarnings(plan), "\n"); (got == "") != (c.says == "") || !strings.Contains(got, c.says) {
			t.Errorf("%+v: %q", c, got)
		}
	}
}

func TestSeveralGates(t *testing.T) {
	tail := func(last float64) timings { return slices.Repeat(timings{{10, 10, last}}, 7) }
	p50, largest, restarts := scenarios.Gate{Stat: "p50"}, scenarios.Gate{Stat: "max"}, scenarios.Gate{Metric: "restarts"}
	for _, c := range []struct {
		run   *results.Run
		gates []scenarios.Gate
		want  Verdict
		says  string
	}{
		{runOf(tail(10), tail(10)), []scenarios.Gate{p50, largest}, Pass, "All 2 gates pass: p50 ready time and max ready time."},
		{runOf(tail(10), tail(20)), []scenarios.Gate{p50, largest}, Fail, "The max ready time of b is 2.00×"},
		{runOf(tail(10), tail(10)), []scenarios.Gate{p50, restarts}, Inconclusive, "restarts was not measured"},
		{runOf(around(10, 6), around(10, 6)), []scenarios.Gate{p50, largest}, Inconclusive, "at least 7 valid trials"},
	} {
		got, err := Judge(c.gates, FromRun(c.run))
		if err != nil || got.Verdict != c.want || !strings.Contains(got.String(), c.says) || len(got.Each()) != 2 || got.Comparisons[0].Confidence != 0.975 {
			t.Errorf("got %+v, %v; want %s, saying %q", got, err, c.want, c.says)
		}
	}

	// The rounds grow while any gate is open.
	run := runOf(tail(10), tail(10).with(0, 10, 10, 20))
	run.Scenario = scenarios.Scenario{Trials: 7, MaxTrials: 14, Gates: []scenarios.Gate{p50, largest}}
	if got := Rounds(run); got != 14 {
		t.Errorf("got %d rounds, want 14", got)
	}
}

func TestRunsThatDoNotCompare(t *testing.T) {
	run := runOf(around(1, 6), around(1, 6))
	for source, differs := range map[string]bool{"conda-forge kubernetes-server-1.34.3": false, "https://dl.k8s.io/release/v1.34.3": true} {
		run.Variants[0].Binaries = []results.Binary{{Name: "kubelet", Source: "conda-forge kubernetes-server-1.33.4", SHA256: "a"}}
		run.Variants[1].Binaries = []results.Binary{{Name: "kubelet", Source: source, SHA256: "b"}}
		warnings := strings.Join(judged(t, run, scenarios.Gate{}).Warnings, "\n")
		if strings.Contains(warnings, "different builders (kubelet: conda-forge against dl.k8s.io)") != differs || !differs && warnings != "" {
			t.Errorf("%s: %q", source, warnings)
		}
	}
	run.Trials[8].Profiled = true
	if _, err := judgeOne(run, scenarios.Gate{}); err == nil || !strings.Contains(err.Error(), "--profile") {
		t.Errorf("a profiled trial among others gave %v", err)
	}
}
