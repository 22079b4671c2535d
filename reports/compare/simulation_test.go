package compare

import (
	"flag"
	"math"
	"math/rand/v2"
	"testing"

	"github.com/podstall/podstall/internal/quantity"
	"github.com/podstall/podstall/internal/stats"

	"github.com/podstall/podstall/harness/results"
	"github.com/podstall/podstall/scenarios"
)

// A world makes runs in which the truth is known. Noise is the standard
// deviation of a logarithm: 30% for a round, `noise` for a trial, which all its
// pods share, and half of that again for each pod.
type world struct {
	ratio, noise float64
	// stalls is the chance that one of a candidate trial's pods never starts.
	stalls float64
	// slow is the chance that one of them takes ten times as long.
	slow float64
	// probed adds a probe's wait to each ready time, which makes started another quantity.
	probed bool
	// metric is the gate's, if it is not ready. Its noise is 2%.
	metric quantity.Name
	// gates is how many gates share the error rate; 0 means 1.
	gates             int
	trials, maxTrials int
	// candidates is the number of variants beside the baseline; 0 means 1.
	candidates int
	limit      scenarios.Ratio
}

const podsPerTrial = 30

func (w world) run(random *rand.Rand) *results.Run {
	variants := make([]timings, 1+max(1, w.candidates))
	for rounds := w.trials; ; {
		for len(variants[0]) < rounds {
			machine := 10 * math.Exp(0.3*random.NormFloat64())
			for i := range variants {
				variants[i] = append(variants[i], w.trial(random, machine, i > 0))
			}
		}
		run := runOf(variants...)
		w.addQuantities(run)
		run.Scenario = scenarios.Scenario{
			Trials: w.trials, MaxTrials: w.maxTrials, Gate: &scenarios.Gate{Metric: w.metric, MaxRatio: w.limit},
		}
		for _, stat := range []stats.Stat{stats.P50, stats.Max}[:max(0, w.gates-1)] {
			run.Scenario.Gates = append(run.Scenario.Gates, scenarios.Gate{Stat: stat, MaxRatio: w.limit})
		}
		if rounds = Rounds(run); rounds == len(variants[0]) {
			return run
		}
	}
}

// addQuantities draws from each trial's first time, so that a trial stays the same as its run grows.
func (w world) addQuantities(run *results.Run) {
	for i := range run.Trials {
		pods := run.Trials[i].Pods
		if !w.probed && w.metric == "" {
			return
		}
		random := seeded(math.Float64bits(*pods[0].Started))
		wait, admitted := 100*math.Exp(w.noise*random.NormFloat64()), -5*math.Exp(0.02*random.NormFloat64())
		for p := range pods {
			if pods[p].UID, pods[p].Due = "uid", &admitted; w.probed {
				pods[p].Ready = new(*pods[p].Started + wait)
			}
		}
	}
}

func (w world) trial(random *rand.Rand, machine float64, candidate bool) []float64 {
	level := machine * math.Exp(w.noise*random.NormFloat64())
	if candidate {
		level *= w.ratio
	}
	pods := make([]float64, podsPerTrial)
	for i := range pods {
		pods[i] = level * math.Exp(w.noise/2*random.NormFloat64())
	}
	if candidate && random.Float64() < w.stalls {
		pods[0] = never
	}
	if candidate && w.slow > 0 && random.Float64() < w.slow {
		pods[0] *= 10
	}
	return pods
}

var simulatedRuns = flag.Int("runs", 250, "runs to simulate in each world")

// TestSimulation holds the method to its promises. With -v and -runs 1000 it
// prints the table of docs/reference/comparing.md.
func TestSimulation(t *testing.T) {
	runs := *simulatedRuns
	for _, c := range []struct {
		name        string
		world       world
		verdict     Verdict
		least, most float64
	}{
		{"equal at limit 1.0", world{ratio: 1, noise: 0.15, trials: 6, limit: 1}, Fail, 0, 0.05},
		{"equal at limit 1.0, 20 trials", world{ratio: 1, noise: 0.15, trials: 20, limit: 1}, Fail, 0, 0.05},
		{"equal at limit 1.0, 6 to 24 trials", world{ratio: 1, noise: 0.15, trials: 6, maxTrials: 24, limit: 1}, Fail, 0, 0.05},
		{"equal at limit 1.0, 3 candidates", world{ratio: 1, noise: 0.15, trials: 10, candidates: 3, limit: 1}, Fail, 0, 0.05},
		{"equal at limit 1.0, 3 gates", world{ratio: 1, noise: 0.15, trials: 10, gates: 3, limit: 1}, Fail, 0, 0.05},
		{"equal at limit 1.0, behind a probe", world{ratio: 1, noise: 0.15, probed: true, trials: 20, limit: 1}, Fail, 0, 0.05},
		{"equal under 5% noise, behind a probe", world{ratio: 1, noise: 0.05, probed: true, trials: 6, limit: 1.2}, Pass, 0.9, 1},
		{"doubled behind a probe", world{ratio: 2, noise: 0.15, probed: true, trials: 6, limit: 1.2}, Pass, 0, 0},
		{"equal, gated on a steady quantity", world{ratio: 1, noise: 0.15, metric: "admitted", trials: 6, limit: 1.2}, Pass, 0.85, 1},
		{"doubled, gated on a steady quantity", world{ratio: 2, noise: 0.15, metric: "admitted", trials: 6, limit: 1.2}, Pass, 0, 0},
		{"a slow pod in every trial", world{ratio: 1, noise: 0.15, slow: 1, trials: 6, limit: 1.2}, Fail, 0.9, 1},
		{"equal under 5% noise", world{ratio: 1, noise: 0.05, trials: 6, limit: 1.2}, Pass, 0.9, 1},
		{"equal under 15% noise", world{ratio: 1, noise: 0.15, trials: 6, limit: 1.2}, Fail, 0, 0.01},
		{"equal under 15% noise, 6 to 24 trials", world{ratio: 1, noise: 0.15, trials: 6, maxTrials: 24, limit: 1.2}, Pass, 0.8, 1},
		{"doubled under 15% noise", world{ratio: 2, noise: 0.15, trials: 6, limit: 1.2}, Fail, 0.9, 1},
		{"just over the limit, 6 to 24 trials", world{ratio: 1.21, noise: 0.15, trials: 6, maxTrials: 24, limit: 1.2}, Pass, 0, 0.05},
		{"a pod stuck in half the trials, 6 to 24 trials", world{ratio: 1, noise: 0.15, stalls: 0.5, trials: 6, maxTrials: 24, limit: 1.2}, Fail, 0.9, 1},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			random, share := seeded(1), map[Verdict]float64{}
			for range runs {
				run := c.world.run(random)
				result, err := Judge(run.Scenario.AllGates(), FromRun(run))
				if err != nil {
					t.Fatal(err)
				}
				share[result.Verdict] += 1 / float64(runs)
			}
			t.Logf("%s: pass %.1f%%, fail %.1f%%, inconclusive %.1f%%", c.name, 100*share[Pass], 100*share[Fail], 100*share[Inconclusive])
			if got := share[c.verdict]; got < c.least || got > c.most+rounding {
				t.Errorf("%s in %.3f of the runs, want %g to %g", c.verdict, got, c.least, c.most)
			}
		})
	}
}

func TestIntervalsCoverTheTrueRatio(t *testing.T) {
	const runs = 1000
	w := world{ratio: 1.5, noise: 0.15, trials: 9, limit: 1.2}
	random, paired, unpaired := seeded(2), 0, 0
	for range runs {
		run := w.run(random)
		if i := judged(t, run, run.Scenario.AllGates()[0]).Comparisons[0].Interval; i.Low <= w.ratio && w.ratio <= i.High {
			paired++
		}
		other := w.run(random)
		run.Variants, other.Variants = run.Variants[:1], other.Variants[1:]
		result, err := judgeTwo(run, other, run.Scenario.AllGates()[0])
		if err != nil {
			t.Fatal(err)
		}
		if i := result.Comparisons[0].Interval; i.Low <= w.ratio && w.ratio <= i.High {
			unpaired++
		}
	}
	// With nine trials, both exact intervals have a coverage of 96%.
	if min(paired, unpaired) < 940 || max(paired, unpaired) > 980 {
		t.Errorf("of %d intervals, %d paired and %d unpaired held the truth; want about 960", runs, paired, unpaired)
	}
}
