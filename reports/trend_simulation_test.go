package reports

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/podstall/podstall/harness/results"
	"github.com/podstall/podstall/internal/quantity"
	"github.com/podstall/podstall/internal/stats"
)

const simulatedNights = 30

// simulatedRuns makes a run of five trials for each night. Its pod takes 2 s, with
// 10% of noise between nights and 5% between trials.
func simulatedRuns(base *results.Run, random *rand.Rand) (runs []*results.Run) {
	for night := range simulatedNights {
		run := &results.Run{Manifest: base.Manifest, Dirs: []string{fmt.Sprintf("night-%02d", night)}}
		run.StartedAt = run.StartedAt.AddDate(0, 0, night)
		level := 2 * math.Exp(0.1*random.NormFloat64())
		for round := range 5 {
			trial, took := base.Trials[0], level*math.Exp(0.05*random.NormFloat64())
			trial.Round, trial.Pods = round+1, slices.Clone(trial.Pods)
			trial.Pods[0].Started, trial.Pods[0].Ready = new(took), new(took)
			run.Trials = append(run.Trials, trial)
		}
		runs = append(runs, run)
	}
	return runs
}

// harm changes the first trials of each run.
func harm(runs []*results.Run, trials int, do func(*results.Trial)) {
	for _, run := range runs {
		for i := range trials {
			do(&run.Trials[i])
		}
	}
}

func slowBy(factor float64) func(*results.Trial) {
	return func(t *results.Trial) {
		if p := &t.Pods[0]; p.Ready != nil {
			p.Started, p.Ready = new(*p.Started*factor), new(*p.Ready*factor)
		}
	}
}

func timeOut(t *results.Trial) {
	p := &t.Pods[0]
	p.Started, p.Ready, p.Outcome, p.ObservedFor = nil, nil, results.OutcomeTimeout, 600
}

func invalidate(t *results.Trial) { t.Invalidate("the watch broke") }

func panicKubelet(t *results.Trial) {
	t.Crash = &results.Crash{Component: "kubelet", Message: "panic: nil map"}
	t.Invalidate("the kubelet crashed")
}

func TestTrendIsSteadyOnlyWhenItIs(t *testing.T) {
	type runs = []*results.Run
	const seeds = 40
	base := nightly(t, 2)[0]
	for name, c := range map[string]struct {
		change func(runs, *rand.Rand)
		want   trendOutcome
		// says is a part of the report, with single spaces.
		says string
	}{
		"nothing": {func(runs, *rand.Rand) {}, trendSteady, "STEADY"},
		"one invalid trial": {
			func(r runs, _ *rand.Rand) { harm(r[9:10], 1, invalidate) }, trendSteady, "1 of 150 trials were invalid",
		},
		"a kernel patch without effect": {func(r runs, _ *rand.Rand) {
			for _, run := range r[15:] {
				run.Host.Kernel = "6.1.1"
			}
		}, trendSteady, "30 runs"},
		"a doubling, and a night that timed out": {func(r runs, random *rand.Rand) {
			harm(r[15:], 5, slowBy(2))
			harm(r[random.IntN(len(r)):][:1], 5, timeOut)
		}, trendShifted, "ready"},
		"a doubling, and a very slow night": {func(r runs, random *rand.Rand) {
			harm(r[15:], 5, slowBy(2))
			harm(r[random.IntN(len(r)):][:1], 5, slowBy(100))
		}, trendShifted, "ready"},
		"a tenfold slowdown with a kernel patch": {func(r runs, _ *rand.Rand) {
			harm(r[15:], 5, slowBy(10))
			for _, run := range r[15:] {
				run.Host.Kernel = "6.1.1"
			}
		}, trendShifted, "kernel (6.1.1, not 6.1.0)"},
		"a doubling on two hosts that take turns": {func(r runs, _ *rand.Rand) {
			harm(r[15:], 5, slowBy(2))
			for night := 0; night < len(r); night += 2 {
				r[night].Host.CPUs = 1
				harm(r[night:night+1], 5, slowBy(4))
			}
		}, trendShifted, "ready"},
		"2 of 5 trials become slow": {
			func(r runs, _ *rand.Rand) { harm(r[20:], 2, slowBy(4)) }, trendShifted, "ready, worst",
		},
		"2 of 5 trials begin to time out": {
			func(r runs, _ *rand.Rand) { harm(r[20:], 2, timeOut) }, trendShifted,
			"in 20 of 150 trials, in 10 runs from night-20 to night-29",
		},
		"2 of 5 trials always time out": {
			func(r runs, _ *rand.Rand) { harm(r, 2, timeOut) }, trendFailing, "in 60 of 150 trials",
		},
		"pods never stay ready": {func(r runs, _ *rand.Rand) {
			harm(r, 1, func(t *results.Trial) { t.Pods[0].LostReady = new(5.0) })
		}, trendFailing, "did not stay ready in 30 of 150 trials"},
		"ten nights of panics": {
			func(r runs, _ *rand.Rand) { harm(r[20:], 5, panicKubelet) }, trendShifted, "crashed in 50 of 150 trials",
		},
		"one panic": {
			func(r runs, _ *rand.Rand) { harm(r[9:10], 1, panicKubelet) }, trendFailing, "crashed in 1 of 150 trials",
		},
		"2 of 5 trials become invalid": {
			func(r runs, _ *rand.Rand) { harm(r[25:], 2, invalidate) }, trendCannotTell, "10 of 150 trials were invalid",
		},
		"a fault no longer applies": {func(r runs, _ *rand.Rand) {
			harm(r[25:], 5, func(t *results.Trial) { t.Omit(results.FaultNotApplied, 0) })
		}, trendCannotTell, "did not go as written"},
		"the newest run is invalid": {
			func(r runs, _ *rand.Rand) { harm(r[29:], 5, invalidate) }, trendCannotTell, "ready was not measured",
		},
		"every fifth night is slow": {func(r runs, _ *rand.Rand) {
			for night := 3; night < len(r); night += 5 {
				harm(r[night:night+1], 5, slowBy(8))
			}
		}, trendCannotTell, "ready was far from its level in 6 runs"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			right := 0
			for seed := range uint64(seeds) {
				random := rand.New(rand.NewPCG(seed, 1))
				history := simulatedRuns(base, random)
				c.change(history, random)
				got, err := newTrends(history, Options{})
				check(t, err)
				if got.Outcome == trendSteady && c.want != trendSteady {
					t.Errorf("seed %d is called steady", seed)
				}
				if strings.HasPrefix(name, "a doubling") && !slices.ContainsFunc(got.Changes, isDoubling) {
					continue
				}
				if got.Outcome != c.want {
					continue
				}
				if right++; right == 1 {
					if text := trendText(t, history, "text"); !strings.Contains(strings.Join(strings.Fields(text), " "), c.says) {
						t.Errorf("want %q in:\n%s", c.says, text)
					}
				}
			}
			// A false alarm may take the place of the answer.
			if t.Logf("%s in %d of %d", c.want, right, seeds); right < seeds*9/10 {
				t.Error("the target is 90%")
			}
		})
	}
}

func isDoubling(c change) bool { return c.Ratio != nil && *c.Ratio > 1.6 && *c.Ratio < 2.5 }

// simulatedTrend judges one history, whose first quantity grows by a factor from one night on.
func simulatedTrend(random *rand.Rand, quantities []quantity.Quantity, noise, factor float64, from int) *trends {
	h := new(history)
	for night := range simulatedNights {
		e := &trendEntry{
			run:    &trendRun{Dir: strconv.Itoa(night)},
			Values: map[quantity.Name]stats.Range{}, worst: map[quantity.Name]stats.Range{},
		}
		for i, q := range quantities {
			value := 100 * math.Exp(noise*random.NormFloat64())
			if i == 0 && night >= from {
				value *= factor
			}
			e.Values[q.Name] = stats.Exactly(value)
			e.worst[q.Name] = stats.Exactly(value * math.Exp(noise*math.Abs(random.NormFloat64())))
		}
		h.entries = append(h.entries, e)
	}
	t := &trends{Histories: []*history{h}}
	t.judge()
	return t
}

// TestTrendErrorRates gives the table in docs/reference/reports.md.
func TestTrendErrorRates(t *testing.T) {
	const histories = 1000
	for _, c := range []struct {
		quantities              int
		noise                   float64
		leastSteady, leastFound int
	}{{2, 0.1, 950, 900}, {14, 0.1, 950, 900}, {2, 0.4, 0, 0}} {
		random, quantities := rand.New(rand.NewPCG(1, 2)), quantity.All()[:c.quantities]
		outcomes, found, hidden := map[trendOutcome]int{}, 0, 0
		for range histories {
			outcomes[simulatedTrend(random, quantities, c.noise, 1, 0).Outcome]++
			from := 1 + random.IntN(simulatedNights-1)
			if slices.ContainsFunc(simulatedTrend(random, quantities, c.noise, 1.5, from).Changes, func(c change) bool {
				at, _ := strconv.Atoi(c.After)
				return c.Metric == quantities[0].Name && at >= from-1 && at <= from+1
			}) {
				found++
			}
			if simulatedTrend(random, quantities, c.noise, 2, 3+random.IntN(simulatedNights-5)).Outcome == trendSteady {
				hidden++
			}
		}
		t.Logf("%d quantities, noise %v, of %d: steady ones are %v; %d steps of 1.5 found; %d doublings called steady",
			c.quantities, c.noise, histories, outcomes, found, hidden)
		if outcomes[trendShifted] > histories/20 || hidden > histories/20 {
			t.Error("at most 5% may be false alarms, or hidden doublings")
		}
		if outcomes[trendSteady] < c.leastSteady || found < c.leastFound {
			t.Errorf("want %d called steady, and %d steps found", c.leastSteady, c.leastFound)
		}
	}
}
