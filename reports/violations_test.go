package reports

import (
	"fmt"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/podstall/podstall/harness/invariant"
	"github.com/podstall/podstall/harness/results"
	"github.com/podstall/podstall/reports/compare"
	"github.com/podstall/podstall/scenarios"
)

const knownBug = "https://github.com/kubernetes/kubernetes/issues/121435"

// violatedView has a candidate as fast as its baseline, all of whose pods have one violation.
func violatedView(t *testing.T, pods int, options Options) (v *view, calls *atomic.Int32) {
	t.Helper()
	run := fixture(t, 7, pods)
	forPods(run, func(p *results.Pod) { p.Started, p.Ready, p.Outcome = new(2.0), new(2.0), results.OutcomeReady })
	calls = new(atomic.Int32)
	checks := compare.Checks(run, func(_ *scenarios.Scenario, trial *results.Trial) (invariant.Result, error) {
		calls.Add(1)
		r := invariant.Result{Unchecked: []string{"cleaned-up"}}
		for _, p := range trial.Pods {
			if trial.Variant == "acme-new" {
				r.Violations = append(r.Violations, invariant.Violation{
					Invariant: "pod-ends", Clause: "late", Pod: p.Name, Batch: p.Batch, Known: new(knownBug),
					Summary: "It started late.", Evidence: []string{"43.0 s: container acme-db started"},
				})
			}
		}
		return r, nil
	})
	v, err := newCheckedView(run, options, checks)
	check(t, err)
	return v, calls
}

func TestViolationsAreInEveryReport(t *testing.T) {
	for _, format := range []Format{Text, Markdown, HTML, JSON} {
		v, calls := violatedView(t, 3, Options{KeepValues: true})
		text := drawn(t, v, format)
		for _, want := range []string{"It started late.", "43.0 s: container acme-db started", knownBug, "cleaned-up"} {
			if !strings.Contains(text, want) {
				t.Errorf("%s lacks %q", format, want)
			}
		}
		if int(calls.Load()) > len(v.trials) {
			t.Errorf("%s checked %d trials %d times", format, len(v.trials), calls.Load())
		}
		v, _ = violatedView(t, 3, Options{Redact: true})
		if text = drawn(t, v, format); strings.Contains(text, "acme") || !strings.Contains(text, "43.0 s: container") {
			t.Errorf("%s is badly redacted:\n%s", format, text)
		}
	}
}

func TestManyPodsWithOneViolationTakeAFewLines(t *testing.T) {
	v, _ := violatedView(t, 500, Options{KeepValues: true})
	text := strings.Join(strings.Fields(drawn(t, v, Text)), " ")
	const want = "1.21.2: not in 6 trials; acme-new: 3,500 pods in 7 of 7 trials"
	if strings.Count(text, "acme-db") != 1 || !strings.Contains(text, want) {
		t.Error(text)
	}
}

func TestAViolationFailsTheGateOfARunAndOfItsExport(t *testing.T) {
	v, _ := violatedView(t, 3, Options{KeepValues: true})
	src, err := compare.ReadCSV(strings.NewReader(drawn(t, v, CSV)), "csv")
	check(t, err)
	exported, err := compare.Judge(src.Gates(), src)
	check(t, err)
	for _, got := range []*compare.Result{v.comparison(), exported} {
		if !strings.HasPrefix(fmt.Sprint(got.Verdict, " ", got.Reason), "fail acme-new violated pod-ends/late in 7") {
			t.Errorf("got %v", got)
		}
	}
}
