package compare

import (
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/podstall/podstall/internal/quantity"
	"github.com/podstall/podstall/internal/stats"
	"github.com/podstall/podstall/scenarios"
)

// A healthy source has two equal variants with values of every quantity, in the
// batches web and db.
func healthy(random *rand.Rand, rounds int) *Source {
	src := &Source{name: "made up", errorRate: stats.ErrorRate}
	levels := map[quantity.Unit]float64{quantity.Seconds: pick(random, 3.0, 10, 60), quantity.Bytes: 50 << 20}
	pods := pick(random, 2, 10, 50)
	for _, name := range []string{"old", "new"} {
		v := &variant{VariantTerms: VariantTerms{Name: name}, planned: rounds}
		for round := range rounds {
			r := &record{round: fmt.Sprint(round), values: map[quantity.Name]byBatch{}, promises: breaking(nil)}
			for _, q := range quantity.Exported() {
				for i := range 2 * pods {
					value := levels[q.Unit] * math.Exp(0.02*random.NormFloat64())
					if q.Per == quantity.PerTrial {
						value = 80
					}
					if q.HasBatch() || i == 0 {
						r.add(q, []string{"web", "db"}[i%2], stats.Exactly(value))
					}
				}
			}
			v.records = append(v.records, r)
		}
		src.variants = append(src.variants, v)
	}
	return src
}

// A harm makes the candidate fare worse in one way, in the given batch.
type harm func(random *rand.Rand, v *variant, batch string)

func harms() map[string]harm {
	// change alters the first pods of the first trials; 0 is all of them.
	change := func(name quantity.Name, trials, pods int, to func(stats.Range) stats.Range) harm {
		return func(_ *rand.Rand, v *variant, batch string) {
			for i, r := range v.records {
				for p, value := range r.values[name][batch] {
					if (trials == 0 || i < trials) && (pods == 0 || p < pods) {
						r.values[name][batch][p] = to(value)
					}
				}
			}
		}
	}
	times := func(factor float64) func(stats.Range) stats.Range {
		return func(r stats.Range) stats.Range { return stats.Exactly(r.Low * factor) }
	}
	once := func(stats.Range) stats.Range { return stats.Exactly(1) }
	all := map[string]harm{
		"a crash":                         func(_ *rand.Rand, v *variant, _ string) { v.records[0].invalid, v.records[0].crashed = true, true },
		"a fault that applied to no call": func(_ *rand.Rand, v *variant, _ string) { v.records[0].unperformed = true },
		"a trial that is missing":         func(_ *rand.Rand, v *variant, _ string) { v.records = v.records[1:] },
		"a trial that broke as it stalled": func(_ *rand.Rand, v *variant, batch string) {
			v.records[0].invalid, v.records[0].values[quantity.Ready][batch][0] = true, stats.AtLeast(timeout)
		},
	}
	for name, p := range map[string]Promises{
		"a violation":                      {Broken: map[string]int{"pod-ends/stays": 1}},
		"a violation of what is unchecked": {Broken: map[string]int{"pod-ends/stays": 1}, Unchecked: []string{"pod-ends"}},
		"a damaged history":                {Damaged: true},
	} {
		all[name] = func(random *rand.Rand, v *variant, _ string) {
			pick(random, v.records...).promises = func() Promises { return p }
		}
	}
	for _, q := range quantity.Exported() {
		switch name := string(q.Name); {
		case !q.HasBatch():
		case q.Unit == quantity.Count:
			all[name+" once"], all[name+" in every pod"] = change(q.Name, 1, 1, once), change(q.Name, 0, 0, once)
		default:
			all[name+" doubles"] = change(q.Name, 0, 0, times(2))
			all[name+" has a slow pod in every trial"] = change(q.Name, 0, 1, times(2))
			all[name+" has a slow trial"] = change(q.Name, 1, 0, times(3.5))
			all[name+" never comes for one pod"] = change(q.Name, 1, 1, func(r stats.Range) stats.Range { return stats.AtLeast(r.Low) })
		}
	}
	return all
}

func TestAHarmedCandidateNeverPasses(t *testing.T) {
	random, all := seeded(20), harms()
	for _, q := range quantity.All() {
		for _, name := range slices.Sorted(maps.Keys(all)) {
			src, g := healthy(random, pick(random, 6, 7, 12)), scenarios.Gate{Metric: q.Name}
			if q.HasBatch() {
				g.Batch = pick(random, "", "web")
			}
			if result, err := Decide([]scenarios.Gate{g}, src); err != nil || result.Verdict != Pass {
				t.Fatalf("equal variants under %+v: %v, %v", g, result, err)
			}
			batch := pick(random, "web", "db")
			all[name](random, src.variants[1], batch)
			if result, err := Decide([]scenarios.Gate{g}, src); err != nil || result.Verdict == Pass {
				t.Errorf("%s in batch %s passed the gate %+v: %v, %v", name, batch, g, result, err)
			}
		}
	}
}

func TestHarm(t *testing.T) {
	memory := scenarios.Gate{Metric: "kubeletMemory"}
	probed := table("variant,trial,started,ready", "old,#,0.8,21", "new,#,3.8,20.5")
	tail := table("variant,trial,ready", append(slices.Repeat([]string{"old,#,10", "new,#,10"}, 19), "old,#,10", "new,#,20")...)
	for _, c := range []struct {
		name, table string
		gate        scenarios.Gate
		want        string
	}{
		{"a dead candidate", table("variant,trial,ready,kubeletMemory", "old,#,2,50Mi", "new,#,>6,40Mi"), memory,
			"fail: new has 7 pods not ready when their trial ended, and old has 0"},
		{"pods left out of a table", table("variant,trial,ready,kubeletMemory", "old,#,2,50Mi", "old,#,2,", "new,#,2,40Mi"), memory,
			"inconclusive: Trial 1 of new has 1 row of 2"},
		{"a candidate that is silent about its pods", table("variant,trial,ready,kubeletMemory", "old,#,2,50Mi", "new,#,unmeasured,40Mi"),
			memory, "inconclusive: No ready time is given for 7 trials of new"},
		{"both dead", table("variant,trial,ready,kubeletMemory", "old,#,>6,50Mi", "new,#,>6,40Mi"), memory,
			"inconclusive: No pod of new was ready"},
		{"alone and dead", table("trial,ready,kubeletMemory", "#,2,40Mi", "#,>6,"),
			scenarios.Gate{Metric: "kubeletMemory", Max: "50Mi"}, "inconclusive: t.csv has 7 pods not ready"},
		{"the same batch stuck on both sides", table("variant,trial,batch,ready", "old,#,web,2", "old,#,db,>9", "new,#,web,2", "new,#,db,>9"),
			scenarios.Gate{Batch: "web"}, "pass"},
		{"another batch stuck", table("variant,trial,batch,ready", "old,#,web,2", "old,#,db,2", "new,#,web,2", "new,#,db,>9"),
			scenarios.Gate{Batch: "web"}, "fail: new has 7 pods"},
		{"never ready again", table("variant,trial,ready,unreadyAtEnd", "old,#,2,0", "new,#,2,1"), scenarios.Gate{}, "fail"},
		{"a probe's delay", probed, scenarios.Gate{}, "fail: The max started time of new is 4.75× that of old"},
		{"a probe's delay, and ready named", probed, scenarios.Gate{Metric: "ready"}, "fail"},
		{"a probe's delay, and a gap allowed", probed, scenarios.Gate{MinDelta: "5s"}, "pass"},
		{"a probe's delay, and only a limit", probed, scenarios.Gate{Max: "30s", MaxRatio: noRatio}, "pass"},
		{"a limit on started leaves ready in force", table("variant,trial,started,ready", "old,#,1,2", "new,#,1,9"),
			scenarios.Gate{Metric: "started", Max: "5s", MaxRatio: noRatio}, "fail"},
		{"batches that the sides name differently", table("variant,trial,batch,started,ready", "old,#,,1,21", "new,#,web,4,21"),
			scenarios.Gate{}, "fail: The max started time of new is 4.00×"},
		{"a slow tail", tail, scenarios.Gate{}, "fail"},
		{"a slow tail that the gate leaves out", tail, scenarios.Gate{Stat: "p95"}, "pass"},
		{"a few milliseconds", table("variant,trial,ready,admitted", "old,#,2,0.01", "new,#,2,0.05"), scenarios.Gate{}, "pass"},
		{"as many flips", table("variant,trial,ready,readyFlips", "old,#,2,1", "new,#,2,1"), scenarios.Gate{}, "pass"},
		{"more restarts", table("variant,trial,ready,restarts", "old,#,2,1", "new,#,2,>2"), scenarios.Gate{},
			"fail: The pods of new had 14 restarts, and those of old had 7"},
		{"an invalid trial that had only begun", table("variant,trial,ready,valid", "old,#,10,y", "new,#,10,y") + "\nold,8,10,y\nnew,8,>3,n",
			scenarios.Gate{}, "pass"},
		{"an invalid trial that timed out", table("variant,trial,ready,valid", "old,#,10,y", "new,#,10,y") + "\nold,8,10,y\nnew,8,timeout,n",
			scenarios.Gate{}, "inconclusive: Trial 8 of new is invalid, but it cannot be left out"},
		{"a column that holds something else", table("variant,trial,ready,started", "old,#,2,monday", "new,#,2,monday"), scenarios.Gate{},
			"A gate also checks the column started; rename it"},
		{"sorted by name", table("variant,trial,ready", "new,#,4", "old,#,2"), scenarios.Gate{}, "--baseline old"},
	} {
		if got := outcome(c.table, c.gate); !strings.Contains(got, c.want) || len(c.want) == 4 && !strings.HasPrefix(got, c.want) {
			t.Errorf("%s: got %q, want %q", c.name, got, c.want)
		}
	}
}

func TestALimitThatIsNotJudgedExcusesOnlyWhatKeepsIt(t *testing.T) {
	for limit, want := range map[scenarios.Amount]Verdict{"10s": Fail, "30s": Pass} {
		src := FromRun(runOf(around(2, 7), around(2, 7)))
		src.gates = []scenarios.Gate{{Metric: quantity.Ready, Max: limit, MaxRatio: noRatio}}
		for _, r := range src.variants[1].records {
			r.trial.Trial.Pods[0].Ready = new(20.0)
		}
		got, err := Decide([]scenarios.Gate{{Metric: quantity.Started, Max: limit, MaxRatio: noRatio}}, src)
		if err != nil || got.Verdict != want {
			t.Errorf("ready after 20 s, with a limit of %s: %v, %v; want %s", limit, got, err, want)
		}
	}
}

func TestAValidTrialWithoutPodsTellsNothingAsInItsExport(t *testing.T) {
	run := runOf(each(1, 1).with(0, []float64{}...))
	run.Scenario.Expect, run.Variants[0].Scenario.Expect = scenarios.ExpectAbsent, scenarios.ExpectAbsent
	run.Trials[0].Reproduced, run.Trials[1].Reproduced = new(false), new(false)
	if got, err := Decide(nil, FromRun(run)); err != nil || got.Verdict != Inconclusive {
		t.Errorf("got %v, %v", got, err)
	}
}

func TestAHeadlineNeverContradictsItself(t *testing.T) {
	// Round by round b is faster, though its median is the larger.
	got := judged(t, runOf(each(0.7, 0.8, 0.8, 0.9, 1.6, 1.7), each(0.6, 0.9, 0.9, 0.9, 1.0, 1.1)), scenarios.Gate{})
	if c := got.Comparisons[0]; c.Ratio.Low >= 1 || c.Candidate.Typical.Low <= c.Baseline.Typical.Low || strings.Contains(got.Reason, " against ") {
		t.Errorf("the ratio is %v: %s", c.Ratio, got.Reason)
	}
	if got := judged(t, runOf(around(10, 6), around(20, 6)), scenarios.Gate{}); !strings.Contains(got.Reason, " s against ") {
		t.Errorf("figures that agree are left out: %s", got.Reason)
	}
}
