package reports

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/perf/benchfmt"

	"github.com/podstall/podstall/harness/results"
	"github.com/podstall/podstall/internal/fields"
	"github.com/podstall/podstall/reports/compare"
	"github.com/podstall/podstall/reports/render"
	"github.com/podstall/podstall/scenarios"
)

// With PODSTALL_UPDATE=1 this rewrites the files that it compares against.
func TestGolden(t *testing.T) {
	v := viewWith(t, withOperator(fixture(t, 7, 3)), Options{}, sampleFinding())
	for format, name := range map[Format]string{"text": "report.txt", "markdown": "report.md", "junit": "report.xml"} {
		file, got := filepath.Join("testdata", name), drawn(t, v, format)
		if os.Getenv("PODSTALL_UPDATE") != "" {
			check(t, os.WriteFile(file, []byte(got), 0o644))
		}
		want, err := os.ReadFile(file)
		check(t, err)
		if diff := cmp.Diff(string(want), got); diff != "" {
			t.Errorf("%s (-want +got):\n%s", file, diff)
		}
	}
}

func TestJSONHasThePromisedKeys(t *testing.T) {
	type object = map[string]json.RawMessage
	first := func(list json.RawMessage, index int, keys string) object {
		var objects []object
		check(t, json.Unmarshal(list, &objects))
		for key := range strings.FieldsSeq(keys) {
			if objects[index][key] == nil {
				t.Errorf("no key %q", key)
			}
		}
		return objects[index]
	}
	var report object
	check(t, json.Unmarshal([]byte(written(t, fixture(t, 7, 3), "json", Options{})), &report))
	variant := first(report["variants"], 1, "name versions trials")
	trial := first(variant["trials"], 0, "valid invalidReason reproduced clusterUpSeconds setupSeconds pods findings")
	pod := first(trial["pods"], 0, "name uid batch node started ready outcome observedFor")
	first(trial["findings"], 0, "cause")
	first(fields.Members(report["gate"])["comparisons"], 0, "verdict ratio low high")
	if got := fmt.Sprintf("%s %s %s", pod["ready"], pod["outcome"], pod["observedFor"]); got != `null "timeout" 60` {
		t.Errorf("the stuck pod reads %s", got)
	}
	if healthy := first(variant["trials"], 1, ""); string(healthy["findings"]) != "[]" {
		t.Errorf("a healthy trial's findings are %s", healthy["findings"])
	}
}

func TestCSVGivesTheSameVerdictAsItsRun(t *testing.T) {
	run := fixture(t, 7, 3)
	want, err := compare.Run(run, run.Scenario.AllGates()[0])
	check(t, err)
	text := written(t, run, "csv", Options{})
	src, err := compare.ReadCSV(strings.NewReader(text), "csv")
	check(t, err)
	got, err := compare.Judge(src.Gates(), src)
	check(t, err)
	if diff := cmp.Diff(want.Comparisons, got.Comparisons); diff != "" || !strings.Contains(text, "acme-new,1,acme-web-0,>60,>60,true") {
		t.Errorf("%s\n%s", diff, text)
	}
}

func TestBenchstatFormatIsReadByItsOwnParser(t *testing.T) {
	lines, stuck := map[string]int{}, 0
	for r := benchfmt.NewReader(strings.NewReader(written(t, fixture(t, 7, 3), "benchstat", Options{})), "report"); r.Scan(); {
		result, ok := r.Result().(*benchfmt.Result)
		if !ok {
			t.Fatalf("not a result: %v", r.Result())
		}
		lines[result.Name.String()]++
		if p95, _ := result.Value("ready-p95-sec"); math.IsInf(p95, 1) {
			stuck++
		}
	}
	want := map[string]int{"Pods/variant=1.21.2/scenario=acme-fixture": 6, "Pods/variant=acme-new/scenario=acme-fixture": 7}
	if diff := cmp.Diff(want, lines); diff != "" || stuck != 1 {
		t.Errorf("%d stuck trials, want 1\n%s", stuck, diff)
	}
}

func TestEveryFormatCopesWithLittleData(t *testing.T) {
	for name, change := range map[string]func(*results.Run){
		"no trials":   func(r *results.Run) { r.Trials = nil },
		"no variants": func(r *results.Run) { r.Trials, r.Variants = nil, nil },
		"one variant": func(r *results.Run) { r.Trials, r.Variants = r.Trials[:1], r.Variants[:1] },
		"a shard":     func(r *results.Run) { r.Trials, r.Shard = r.Trials[:2], results.Shard{Index: 1, Count: 2} },
		"all invalid": func(r *results.Run) { forTrials(r, func(t *results.Trial) { t.Invalidate("broken") }) },
		"no pods":     func(r *results.Run) { forTrials(r, func(t *results.Trial) { t.Pods = nil }) },
		"all stuck":   func(r *results.Run) { forPods(r, func(p *results.Pod) { p.Started, p.Ready = nil, nil }) },
		"all at zero": func(r *results.Run) { forPods(r, func(p *results.Pod) { p.Started, p.Ready = new(0.0), new(0.0) }) },
	} {
		run := fixture(t, 7, 2)
		change(run)
		for _, format := range Formats() {
			outputs := []string{written(t, run, format, Options{}), written(t, run, format, Options{Redact: true})}
			if result, err := compare.Run(run, run.Scenario.AllGates()[0]); err == nil {
				var out bytes.Buffer
				check(t, WriteComparison(&out, result, format, Options{}))
				outputs = append(outputs, out.String())
			}
			if text := strings.Join(outputs, ""); strings.Contains(text, "NaN") || strings.Contains(text, "%!") || format != "benchstat" && format != "openmetrics" && strings.Contains(text, "Inf") {
				t.Errorf("%s as %s has a broken number:\n%s", name, format, text)
			}
		}
	}
}

func forTrials(run *results.Run, change func(*results.Trial)) {
	for i := range run.Trials {
		change(&run.Trials[i])
	}
}

func forPods(run *results.Run, change func(*results.Pod)) {
	forTrials(run, func(t *results.Trial) {
		for i := range t.Pods {
			change(&t.Pods[i])
		}
	})
}

func TestHeadlines(t *testing.T) {
	for says, change := range map[string]func(*results.Run){
		"FAIL: The p95 ready time of acme-new":                                                   func(*results.Run) {},
		"REPRODUCED: The symptom showed on acme-new (1 of 7 trials), and was not seen on 1.21.2": func(r *results.Run) { r.Scenario.Gate = nil },
		"This is shard 1/2": func(r *results.Run) { r.Shard = results.Shard{Index: 1, Count: 2} },
		"NOT AS EXPECTED":   func(r *results.Run) { r.Variants[1].Scenario.Expect = scenarios.ExpectAbsent },
		"on acme-new (1 of 21 pods never ready)": func(r *results.Run) {
			r.Scenario.Gate, r.Variants[0].Scenario.Symptom, r.Variants[1].Scenario.Symptom = nil, nil, nil
			forTrials(r, func(t *results.Trial) { t.Reproduced = nil })
		},
	} {
		run := fixture(t, 7, 3)
		change(run)
		if text := written(t, run, "text", Options{}); !strings.Contains(strings.Join(strings.Fields(text), " "), says) {
			t.Errorf("want %q in:\n%s", says, text)
		}
	}
}

func TestColorOnlyWhenAsked(t *testing.T) {
	run := fixture(t, 7, 3)
	if strings.Contains(written(t, run, "text", Options{}), "\x1b") || !strings.Contains(written(t, run, "text", Options{Color: true}), "\x1b[1;31mFAIL:\x1b[0m") {
		t.Error("escape codes do not follow Options.Color")
	}
}

func TestMarkdownFitsAComment(t *testing.T) {
	run := fixture(t, 7, 3)
	for i := range 60 {
		v := run.Variants[0]
		v.Name, v.Scenario.Cluster.KubeletFlags = fmt.Sprint("variant-", i), scenarios.Flags{fmt.Sprint("flag-", i): strings.Repeat("<", 900)}
		run.Variants, run.Notes = append(run.Variants, v), append(run.Notes, strings.Repeat("note ", 400))
	}
	text := written(t, run, "markdown", Options{KeepValues: true})
	if n := utf8.RuneCountInString(text); n > render.CommentLimit {
		t.Errorf("%d characters", n)
	}
	for _, kept := range []string{"name: acme-fixture", "Cloud provider, OS", "Shortened to fit"} {
		if !strings.Contains(text, kept) {
			t.Errorf("%q was lost", kept)
		}
	}
}

func TestRedactionLeavesNoNameAndChangesNoFigure(t *testing.T) {
	run := withOperator(fixture(t, 7, 3))
	before := written(t, run, "json", Options{})
	for _, format := range Formats() {
		for line := range strings.Lines(written(t, run, format, Options{Redact: true})) {
			if strings.Contains(line, "acme") {
				t.Errorf("%s: %.300s", format, line)
			}
		}
	}
	if written(t, run, "json", Options{}) != before {
		t.Error("redaction changed the caller's run")
	}

	plain, err := newView(run, Options{KeepValues: true})
	check(t, err)
	redacted, err := newView(run, Options{Redact: true})
	check(t, err)
	if a, b := plain.comparison().Comparisons[0], redacted.comparison().Comparisons[0]; a.Interval != b.Interval || b.Baseline.Name != "1.21.2" {
		t.Errorf("%s became %s", a, b)
	}
	text, err := redacted.run.Scenario.YAML()
	check(t, err)
	plan, err := scenarios.Parse("redacted", text)
	check(t, err)
	for i, c := range plan.Cases {
		if diff := cmp.Diff(settingsOf(redacted.variants[i].Scenario), settingsOf(c.Scenario)); diff != "" || len(plan.Cases) != 2 {
			t.Errorf("the redacted scenario does not repeat the run:\n%s%s", text, diff)
		}
	}
}

func TestExport(t *testing.T) {
	run, dir := fixture(t, 7, 3), t.TempDir()
	files, err := Export(dir, run, Options{})
	check(t, err)
	for name, holds := range map[string]string{
		"issue.md": "](chart.svg)", "chart.svg": "1 of 21 pods never ready", "report.html": "<!doctype html>", "scenario.yaml": "acme-fixture",
		"1-1.21.2/kind.yaml": "kubeAPIQPS", "2-acme-new/kind.yaml": "kubeAPIBurst", "1-1.21.2/setup.yaml": "kind: Secret", "2-acme-new/pods.yaml": "acme-web-2",
	} {
		path := filepath.Join(dir, name)
		if data, err := os.ReadFile(path); err != nil || !strings.Contains(string(data), holds) || !slices.Contains(files, path) {
			t.Errorf("%s lacks %q: %v", name, holds, err)
		}
	}
	if _, err := Export(dir, run, Options{}); err == nil {
		t.Error("an export overwrote another")
	}
	run.Variants[0].Name = "x/../../outside"
	if files, err := Export(t.TempDir(), run, Options{}); err == nil {
		t.Errorf("a variant's name steered a path: %s", files)
	}
}

type fullDisk struct{}

func (fullDisk) Write([]byte) (int, error) { return 0, io.ErrShortWrite }

func TestWriteErrorsAreReported(t *testing.T) {
	for _, format := range Formats() {
		if err := Write(fullDisk{}, fixture(t, 2, 1), format, Options{}); !errors.Is(err, io.ErrShortWrite) {
			t.Errorf("%s: got %v", format, err)
		}
	}
}
