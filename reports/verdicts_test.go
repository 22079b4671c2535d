package reports

import (
	"encoding/json"
	"fmt"
	"html"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/podstall/podstall/harness/results"
	"github.com/podstall/podstall/internal/lists"
	"github.com/podstall/podstall/internal/quantity"
	"github.com/podstall/podstall/internal/stats"
	"github.com/podstall/podstall/reports/compare"
	"github.com/podstall/podstall/reports/diagnose/finding"
	"github.com/podstall/podstall/reports/render"
	"github.com/podstall/podstall/reports/render/chart"
	"github.com/podstall/podstall/scenarios"
)

// says checks the formats for people, whatever their lines' length.
func says(t *testing.T, run *results.Run, options Options, wants ...string) {
	t.Helper()
	options.KeepValues = true
	for _, format := range []Format{"text", "markdown", "html"} {
		text := strings.ToLower(strings.Join(strings.Fields(html.UnescapeString(written(t, run, format, options))), " "))
		for _, want := range wants {
			if want, absent := strings.CutPrefix(want, "!"); strings.Contains(text, strings.ToLower(want)) == absent {
				t.Errorf("%s: %q is there: %t", format, want, absent)
			}
		}
	}
}

// ungated is a run whose symptom showed nowhere.
func ungated(t *testing.T) *results.Run {
	run := fixture(t, 3, 2)
	run.Scenario.Gate, run.Trials = nil, run.Trials[2:4]
	return run
}

func TestTheMatchedLineIsShown(t *testing.T) {
	run := ungated(t)
	run.Trials[1].Matched = &results.Match{Machine: "acme-node", Component: "kubelet", Line: "object acme not registered", At: new(4.5)}
	says(t, run, Options{}, "object acme not registered", "the log of kubelet on acme-node, 4.50 s after the launch")
	says(t, run, Options{Redact: true}, "not registered", "!acme")

	run.Trials[1].Matched.At, run.Trials[1].Matched.BeforeLaunch = new(-3.0), true
	says(t, run, Options{}, "!object acme not registered")
}

func TestWhatDidNotTakePlaceIsShown(t *testing.T) {
	run := ungated(t)
	run.Trials[1].Omit(results.FaultNotApplied, 0)
	run.Trials[1].Steps = []results.Step{{Due: new(7.0), At: 16, Do: "restart-kubelet"}}
	for _, options := range []Options{{}, {Redact: true}} {
		says(t, run, options, "applied to no call", "restart-kubelet ran late: it was due at 7 s and ran at 16 s")
	}
}

func TestACrashIsTheHeadline(t *testing.T) {
	run := ungated(t)
	run.Trials[1].Invalidate("the kubelet ended")
	says(t, run, Options{}, "Cannot tell", "No trial of acme-new could tell", "!Not reproduced")

	run.Trials[1].Crash = &results.Crash{
		Machine: "acme-node", Component: "kubelet", Message: "panic: acme is nil",
		Stack: []string{"k8s.io/kubernetes/pkg/kubelet.(*Kubelet).syncPod (/home/acme/kubelet.go:12)", "acme.example/fork.Do (fork.go:3)"},
	}
	says(t, run, Options{}, "On acme-new, kubelet crashed in 1 of 1 trial: panic: acme is nil", "(*Kubelet).syncPod", "!Not reproduced")
	says(t, run, Options{Redact: true}, "(*Kubelet).syncPod (kubelet.go:12)", "!acme")
	if lines := strings.Split(written(t, run, "text", Options{}), "\n"); !strings.HasPrefix(lines[0], "CRASHED:") {
		t.Errorf("the headline is %q", lines[0])
	}
}

func TestAReproducedSymptomIsNeverCalledHealthy(t *testing.T) {
	run := ungated(t)
	says(t, run, Options{}, "shows no cause of delay")
	run.Trials[1].Reproduced = new(true)
	says(t, run, Options{}, "!shows no cause of delay")
}

func TestFaultsAreCalledInjected(t *testing.T) {
	run := ungated(t)
	run.Variants[0].Scenario.Faults = []scenarios.Injection{{Target: scenarios.TargetWebhook}}
	says(t, run, Options{}, "!injected")
	run.Variants[1].Scenario.Faults = []scenarios.Injection{{Target: scenarios.TargetWebhook, Delay: scenarios.Duration(8 * time.Second)}}
	says(t, run, Options{}, "injected: a fault of the webhook (delay 8s) in acme-new")
}

func TestTheWorstTrialIsQuoted(t *testing.T) {
	mild, worst := sampleFinding(), sampleFinding()
	worst.Summary, worst.Weight = "The worst.", 9
	v := viewWith(t, fixture(t, 7, 3), Options{}, mild)
	v.variants[1].trials[2].diagnosis.Findings = []finding.Finding{worst}
	v.variants[1].trials[3].diagnosis.Findings = []finding.Finding{mild}
	if text := drawn(t, v, "markdown"); !strings.Contains(text, "The worst.") || !strings.Contains(text, "from round 3") || !strings.Contains(text, "3 of 7 trials") {
		t.Error(text)
	}
}

// stored writes a run to a folder, each trial with its files, and reads it back.
func stored(t *testing.T, run *results.Run, files func(*results.Trial, *results.Draft)) *results.Run {
	dir := t.TempDir()
	w, err := results.Create(dir, run.Manifest)
	check(t, err)
	for _, trial := range run.Trials {
		draft, err := w.Begin()
		check(t, err)
		files(&trial, draft)
		check(t, draft.Commit(&trial))
	}
	check(t, w.Close())
	run, err = results.Load(dir)
	check(t, err)
	return run
}

// costly is a run with gates on memory and on one batch. The second variant
// takes twice the memory, and each trial has a second batch that waited to be admitted.
func costly(t *testing.T) *results.Run {
	run := fixture(t, 10, 3)
	gates := []scenarios.Gate{{Metric: "kubeletMemory", Stat: stats.Max}, {Metric: "admitted", Batch: "acme-db"}, {Metric: "apiWatches"}}
	run.Scenario.Gate, run.Scenario.Gates = nil, gates
	for i := range run.Variants {
		s := &run.Variants[i].Scenario
		s.Gate, s.Gates, s.Batches = nil, gates, append(s.Batches, scenarios.Batch{Name: "acme-db", Pods: 1})
	}
	return stored(t, run, func(trial *results.Trial, draft *results.Draft) {
		if !trial.Valid {
			return
		}
		size := map[string]float64{"1.21.2": 48 << 20, "acme-new": 96 << 20}[trial.Variant]
		db := &trial.Pods[2]
		db.Batch, db.Due, db.Created = "acme-db", new(0.0), 8
		check(t, draft.SetEvidence(&results.Evidence{
			Kubelets: []results.Kubelet{{Node: "acme-node"}},
			Processes: []results.Process{{
				Machine: "acme-node", Component: "kubelet",
				CPUSeconds:      []results.Reading{{At: -0.1, Value: 1}, {At: trial.Seconds, Value: 3.5}},
				MemoryBytes:     []results.Reading{{At: -0.1, Value: 1}, {At: trial.Seconds, Value: size}},
				PeakMemoryBytes: []results.Reading{{At: -0.1, Value: 1}, {At: trial.Seconds, Value: size}},
			}},
			APIServer: []results.APIServerSample{
				{At: -0.1, Watches: new(0.0), WatchesEnded: new(0.0)},
				{At: trial.Seconds, Watches: new(80.0), WatchesEnded: new(0.0)},
			},
		}))
	})
}

func TestEveryFormatHasEveryQuantity(t *testing.T) {
	run := costly(t)
	for _, options := range []Options{{}, {Redact: true}} {
		says(t, run, options, "96.0 MiB", "2.50 s", "8.00 s", "admitted time in batch")
		for _, want := range append(quantity.Names(), "not measured") {
			if !strings.Contains(written(t, run, HTML, options), want) || !strings.Contains(written(t, run, Markdown, options), want) {
				t.Errorf("HTML or Markdown lacks %q", want)
			}
		}
	}
	for format, wants := range map[Format][]string{
		"junit":     {"kubeletMemory 96.0 MiB", "recovery not measured", "acme-new against 1.21.2: max kubeletMemory"},
		"benchstat": {"1.00663e+08 kubeletMemory-max-B", "80 apiWatches-max-count", "8 admitted-p95-sec", "not measured: deleted"},
		"csv":       {",100663296,", "phase:scheduling"},
		"svg":       {"kubeletMemory", "MiB"},
	} {
		for _, want := range wants {
			if text := written(t, run, format, Options{}); !strings.Contains(text, want) {
				t.Errorf("%s lacks %q:\n%.3000s", format, want, text)
			}
		}
	}

	var report struct {
		Variants []struct {
			Trials []struct {
				Measurements json.RawMessage
				Phases       map[string][]float64
			}
		}
	}
	check(t, json.Unmarshal([]byte(written(t, run, "json", Options{})), &report))
	stalled := report.Variants[1].Trials[0]
	got := strings.Join(strings.Fields(string(stalled.Measurements)), "")
	text := strings.Join(strings.Fields(written(t, costly(t), "json", Options{})), "")
	if !regexp.MustCompile(`"bounds":\{"ready":\[\[[0-9.]+,null\],\[4\.`).MatchString(text) {
		t.Error("the JSON lacks the lower bound of the pod that never got ready")
	}
	for _, want := range []string{`"ready":[null,4.`, `"admitted":[8]`, `"kubeletMemory":[100663296]`, `"apiWatches":[80]`} {
		if !strings.Contains(got, want) || strings.Contains(got, "recovery") {
			t.Errorf("want %s, and no recovery, in %s", want, got)
		}
	}
	if got := fmt.Sprint(stalled.Phases["scheduling"]); got != "[0.125 0.125 0.125]" {
		t.Errorf("the pods were scheduled in %s", got)
	}
}

func TestTablesForOneBatch(t *testing.T) {
	run := costly(t)
	says(t, run, Options{}, "29/30")
	says(t, run, Options{Batch: "acme-web"}, "19/20", "!29/30", "only the batch acme-web")
	says(t, run, Options{Batch: "acme-web", Redact: true}, "19/20", "!acme")
	if page := written(t, run, "html", Options{Batch: "acme-db"}); strings.Contains(page, `"n":"acme-web-1"`) || !strings.Contains(page, `"n":"acme-web-2"`) {
		t.Error("the waterfall is not of the batch alone")
	}
	if _, err := newView(run, Options{Batch: "acme-bd"}); err == nil || !strings.Contains(err.Error(), `"acme-db"`) {
		t.Errorf("got %v", err)
	}
}

func TestAFigureIsOfTheBatchThatItNames(t *testing.T) {
	run := ungated(t)
	run.Shard, run.Scenario.Gate = results.Shard{Index: 1, Count: 2}, &scenarios.Gate{Batch: "acme-db"}
	run.Variants[0].Scenario.Symptom, run.Variants[1].Scenario.Symptom = nil, nil
	forTrials(run, func(trial *results.Trial) {
		trial.Reproduced, trial.Pods[0].Ready = nil, nil
		trial.Pods[1].Batch, trial.Pods[1].Ready = "acme-db", new(1.5)
	})
	says(t, run, Options{}, "the p95 ready time in batch acme-db was 1.50 s on 1.21.2 and 1.50 s on acme-new.")
}

func TestCSVIsJudgedAsItsRunIs(t *testing.T) {
	unfinished := fixture(t, 20, 3)
	unfinished.Scenario.Gate, unfinished.Trials = &scenarios.Gate{MaxRatio: 3}, unfinished.Trials[2:16]
	// A time that is in doubt is not one that never came.
	doubtful := fixture(t, 8, 3)
	doubtful.Scenario.Gate, doubtful.Scenario.Trials, doubtful.Trials = &scenarios.Gate{MaxRatio: 3}, 6, doubtful.Trials[2:14]
	forTrials(doubtful, func(trial *results.Trial) {
		if trial.Round--; trial.Variant == "acme-new" {
			trial.Pods[0].Ranges = map[string]results.Range{"ready": {Low: 3.5, High: 5}}
		}
	})
	for want, run := range map[compare.Verdict]*results.Run{compare.Inconclusive: unfinished, compare.Fail: costly(t), compare.Pass: doubtful} {
		direct, exported := decidedBothWays(t, run)
		comparisons := func(r *compare.Result) []compare.Comparison { return r.Comparisons }
		if diff := cmp.Diff(lists.Map(direct.Each(), comparisons), lists.Map(exported.Each(), comparisons)); diff != "" || exported.Verdict != want {
			t.Errorf("%s, want %s\n%s", exported.Verdict, want, diff)
		}
	}
}

// decidedBothWays judges a run and its CSV export, each by the gates that it carries.
func decidedBothWays(t *testing.T, run *results.Run) (direct, exported *compare.Result) {
	t.Helper()
	src := compare.FromRun(run)
	direct, err := compare.Decide(src.Gates(), src)
	check(t, err)
	src, err = compare.ReadCSV(strings.NewReader(written(t, run, "csv", Options{})), "csv")
	check(t, err)
	exported, err = compare.Decide(src.Gates(), src)
	check(t, err)
	return direct, exported
}

func TestARunAndItsCSVGetOneVerdict(t *testing.T) {
	changes := []func(*results.Trial){
		func(*results.Trial) {},
		func(t *results.Trial) { t.Invalidate("it broke") },
		func(t *results.Trial) { t.Invalidate("it panicked"); t.Crash = &results.Crash{} },
		func(t *results.Trial) { t.Invalidate("it stalled"); t.Pods[0].Ready, t.Pods[0].ObservedFor = nil, 60 },
		func(t *results.Trial) { t.Pods[1].LostReady = new(8.0) },
		func(t *results.Trial) { t.Pods[1].Restarts = new(3) },
		func(t *results.Trial) { t.Reproduced = new(true) },
		func(t *results.Trial) { t.Reproduced = nil },
		func(t *results.Trial) { t.Steps = []results.Step{{At: 16, Due: new(7.0)}} },
	}
	random, seen := rand.New(rand.NewPCG(20, 0)), map[compare.Verdict]int{}
	for range 120 {
		run := fixture(t, 10, 3)
		run.Scenario.Trials, run.Trials = 8, run.Trials[2:18]
		forTrials(run, func(trial *results.Trial) { trial.Round-- })
		expect := []scenarios.Expectation{"", "", scenarios.ExpectAbsent, scenarios.ExpectReproduced}[random.IntN(4)]
		run.Scenario.Expect, run.Variants[0].Scenario.Expect, run.Variants[1].Scenario.Expect = expect, expect, expect
		if run.Scenario.Gate.MaxRatio = 3; expect != "" && random.IntN(2) == 0 {
			run.Scenario.Gate = nil
		}
		changes[random.IntN(len(changes))](&run.Trials[random.IntN(len(run.Trials))])

		direct, exported := decidedBothWays(t, run)
		code, _ := Judge(run)
		if code == 4 {
			code = 3 // An open answer beside an invalid trial blames the harness.
		}
		if direct.Check != exported.Check || code != ExitCode(direct.Verdict) {
			t.Fatalf("the run exits with %d\ncompare says %s: %s\nits CSV says %s: %s", code, direct.Verdict, direct, exported.Verdict, exported)
		}
		seen[direct.Verdict]++
	}
	if min(seen[compare.Pass], seen[compare.Fail], seen[compare.Inconclusive]) < 10 {
		t.Errorf("the verdicts were %v, so the draws test little", seen)
	}
}

func TestChangesThatNeverArriveByDesignAreCountedApart(t *testing.T) {
	run := ungated(t)
	run.Trials[1].Changes = []results.Change{{Deliveries: []results.Delivery{
		{Batch: "acme-web", After: new(61.0)}, {Batch: "acme-web", ObservedFor: 90}, {Batch: "acme-web", Never: results.NeverEnv},
	}}}
	says(t, run, Options{}, "Never updates", "1/2", "61.0 s", "> 90.0 s", "1 (env)")
	if text := written(t, run, "csv", Options{}); !strings.Contains(text, ",61,") || !strings.Contains(text, ",>90,") {
		t.Error(text)
	}
}

func TestOneChartHasTheLimiterOfEveryRelease(t *testing.T) {
	run := stored(t, ungated(t), func(trial *results.Trial, draft *results.Draft) {
		samples := []results.KubeletSample{{Requests: &results.Tally{}}, {At: 9, Requests: &results.Tally{Count: 10, Seconds: 580}}}
		// Only from 1.22 does a kubelet tell the limiter's wait apart.
		if trial.Variant != "1.21.2" {
			samples[0].Limiter, samples[1].Limiter = &results.Tally{}, &results.Tally{Count: 10, Seconds: 0.1}
		}
		check(t, draft.SetEvidence(&results.Evidence{Kubelets: []results.Kubelet{{Node: "acme-node", Samples: samples}}}))
	})
	v, err := newView(run, Options{KeepValues: true})
	check(t, err)
	limiter := v.timelines()[0].(render.Columns)[1].(render.Figure)
	if waits := lists.Map(limiter.Lines, func(l chart.Line) float64 { return l.Points[0].Y }); !slices.Equal(waits, []float64{58, 0.01}) {
		t.Errorf("%s has the waits %v", limiter.Title, waits)
	}
}

func TestTextLeadsWithTheAnswerAndOmitsEmptyRows(t *testing.T) {
	run := ungated(t)
	for i := range run.Trials {
		for j := range run.Trials[i].Pods {
			run.Trials[i].Pods[j].Restarts = new(0)
		}
	}
	text := written(t, run, Text, Options{})
	if !strings.HasPrefix(text, "NOT REPRODUCED:") || !strings.Contains(text, "seed 42") {
		t.Errorf("the answer is not first, or the seed is missing:\n%s", text)
	}
	for _, unwanted := range []string{"not measured", "\nrestarts ", "\nready "} {
		if strings.Contains(text, unwanted) {
			t.Errorf("%q is in:\n%s", unwanted, text)
		}
	}
}
