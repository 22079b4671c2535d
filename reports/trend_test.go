package reports

import (
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"

	"github.com/podstall/podstall/harness/results"
	"github.com/podstall/podstall/internal/quantity"
	"github.com/podstall/podstall/internal/stats"
)

// nightly makes a run a night, whose one pod is ready in each of these times.
func nightly(t *testing.T, times ...float64) (runs []*results.Run) {
	for night, ready := range times {
		run := fixture(t, 2, 1)
		run.Dirs, run.StartedAt = []string{fmt.Sprintf("night-%02d", night)}, run.StartedAt.AddDate(0, 0, night)
		run.Variants, run.Trials = run.Variants[:1], run.Trials[:1]
		run.Trials[0].Pods[0].Ready, run.Trials[0].Pods[0].Started = &ready, new(0.5)
		runs = append(runs, run)
	}
	return runs
}

func trendText(t *testing.T, runs []*results.Run, format Format) string {
	t.Helper()
	var out strings.Builder
	check(t, WriteTrend(&out, runs, format, Options{}))
	return out.String()
}

func TestTrendMarksAShift(t *testing.T) {
	runs := nightly(t, 2, 2.1, 1.9, 2, 2.05, 3, 3.1, 2.9, 3, 3)
	for _, run := range runs[5:] {
		run.Variants[0].Name, run.Trials[0].Variant, run.Trials[0].Versions.Kubelet = "1.22.4", "1.22.4", "1.22.4"
	}
	slices.Reverse(runs)
	var got struct {
		Runs    []json.RawMessage
		Changes []struct {
			Before, After, Metric string
			Ratio                 float64
		}
	}
	check(t, json.Unmarshal([]byte(trendText(t, append(runs, runs[0]), "json")), &got))
	if changes := fmt.Sprint(got.Changes); changes != "[{night-04 night-05 ready 1.5}]" || len(got.Runs) != 10 {
		t.Errorf("%d runs, with the changes %s", len(got.Runs), changes)
	}
	for _, format := range []Format{"text", "markdown", "html"} {
		if text := trendText(t, runs, format); !strings.Contains(text, "1.50×") || !strings.Contains(text, "kubelet (1.22.4, not 1.21.2)") {
			t.Errorf("%s:\n%s", format, text)
		}
	}
}

func TestTrendKeepsOtherWorkApart(t *testing.T) {
	for says, change := range map[string]func(*results.Run){
		"batches.acme-web.pods (9, not 3)": func(r *results.Run) { r.Variants[0].Scenario.Batches[0].Pods = 9 },
		"profiled (true, not false)":       func(r *results.Run) { r.Trials[0].Profiled = true },
	} {
		// Each half is steady, and says nothing of the step between them.
		runs := nightly(t, 2, 2, 2, 2, 2, 2, 2, 2, 9, 9, 9, 9, 9, 9, 9, 9)
		for _, run := range runs[8:] {
			change(run)
		}
		if text := strings.Join(strings.Fields(trendText(t, runs, "text")), " "); !strings.Contains(text, "CANNOT TELL") || !strings.Contains(text, "separately from the first history, because it differs in "+says) {
			t.Errorf("want %q in:\n%s", says, text)
		}
	}
}

func TestTrendTakesNoMissingDataForHealth(t *testing.T) {
	runs := nightly(t, 2, 2, 2, 2, 2, 2, 2, 2, 2, 2)
	runs[8].Trials[0].Invalidate("broken")
	runs[9].Trials[0].Pods[0].Ready = nil
	if text := trendText(t, runs, "text"); !strings.Contains(text, "SHIFTED") || !strings.Contains(text, "night-08 has no valid trial") {
		t.Error(text)
	}
	if text := trendText(t, runs[:3], "text"); !strings.Contains(text, "TOO FEW RUNS") {
		t.Error(text)
	}
	if err := WriteTrend(io.Discard, runs[8:9], "text", Options{}); err == nil {
		t.Error("a trend was drawn from nothing")
	}
}

func TestTrendFollowsAVariantThroughAnUpgrade(t *testing.T) {
	runs := nightly(t, 2, 2, 2, 2, 2, 2, 2, 2, 9, 9, 9, 9, 9, 9, 9, 9)
	for night, run := range runs {
		control := nightly(t, 2)[0]
		control.Variants[0].Name, control.Trials[0].Variant = "control", "control"
		if night >= 8 {
			run.Variants[0].Name, run.Trials[0].Variant, run.Trials[0].Versions.Kubelet = "1.22.4", "1.22.4", "1.22.4"
		}
		run.Variants, run.Trials = append(control.Variants, run.Variants...), append(control.Trials, run.Trials...)
	}
	got, err := newTrends(runs, Options{})
	check(t, err)
	if len(got.Histories) != 2 || len(got.Changes) != 1 || got.Changes[0].Versions != "kubelet (1.22.4, not 1.21.2)" {
		t.Error(trendText(t, runs, "text"))
	}
}

func TestTrendOfPeaksThatAreNotExact(t *testing.T) {
	for name, c := range map[string]struct {
		before, after stats.Range
		want          trendOutcome
	}{
		"level readings":                 {stats.AtLeast(100), stats.AtLeast(100), trendSteady},
		"readings that double":           {stats.AtLeast(100), stats.AtLeast(200), trendShifted},
		"readings, and then exact peaks": {stats.AtLeast(5), stats.Exactly(205), trendCannotTell},
		"readings that begin to fail":    {stats.Exactly(205), stats.AtLeast(5), trendCannotTell},
	} {
		h := new(history)
		for _, value := range slices.Concat(slices.Repeat([]stats.Range{c.before}, 6), slices.Repeat([]stats.Range{c.after}, 9)) {
			values := map[quantity.Name]stats.Range{quantity.APIWatches: value}
			h.entries = append(h.entries, &trendEntry{run: new(trendRun), Values: values, worst: values})
		}
		got := trends{Histories: []*history{h}}
		if got.judge(); got.Outcome != c.want {
			t.Errorf("%s: got %s, want %s: %v", name, got.Outcome, c.want, got.Doubts)
		}
	}
}
