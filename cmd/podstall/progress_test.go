package main

import (
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/podstall/podstall/harness"
	"github.com/podstall/podstall/harness/results"
	"github.com/podstall/podstall/scenarios"
	"github.com/podstall/podstall/search"
)

// screen is what a terminal shows after the output.
func screen(output string) []string {
	var lines []string
	for i, part := range strings.Split(output, eraseLine) {
		if i > 0 {
			lines = lines[:len(lines)-1]
		}
		for line := range strings.Lines(part) {
			lines = append(lines, strings.TrimSuffix(line, "\n"))
		}
	}
	return lines
}

func TestTerminalKeepsOneLiveLineATrial(t *testing.T) {
	var out strings.Builder
	d := &display{out: &out, width: func() int { return 50 }}
	d.Progress(harness.Progress{Variant: "a", Round: 1, Rounds: 1, Activity: "setting up"})
	d.Progress(harness.Progress{Variant: "b", Round: 1, Rounds: 1, Activity: "setting up"})
	p := harness.Progress{Variant: "b", Round: 1, Rounds: 1}
	p.Pods, p.Left, p.Warning = 2, time.Minute, "\x1b[2Jtoo long for the line"
	d.Progress(p)
	d.Finished(&results.Trial{Variant: "a", Round: 1, InvalidReason: "etcd exited"})
	want := []string{"round 1, a: invalid: etcd exited", "round 1/1, b: 0/2 started, 1m0s left; \ufffd[2Jtoo lon"}
	if diff := cmp.Diff(want, screen(out.String())); diff != "" {
		t.Errorf("while a trial runs:\n%s", diff)
	}
	d.Close()
	if diff := cmp.Diff(want[:1], screen(out.String())); diff != "" {
		t.Errorf("at the end:\n%s", diff)
	}
}

func TestLogGetsFewPlainLines(t *testing.T) {
	var out strings.Builder
	d := newDisplay(&out)
	for started := range 3 {
		p := harness.Progress{Variant: "a", Round: 1, Rounds: 2}
		p.Pods, p.Started, p.Left = 3, started, time.Minute
		d.Progress(p)
	}
	if got, want := out.String(), "round 1/2, a: 0/3 started, 1m0s left\n"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestARunEstimatesItsTimeAndThenMeasuresItsPace(t *testing.T) {
	var out strings.Builder
	d := newDisplay(&out)
	d.estimate, d.planned, d.perRound = "the estimate", 6, 2
	for _, variant := range []string{"a", "b", "a"} {
		d.Progress(harness.Progress{Variant: variant})
		d.began = time.Now().Add(-5 * time.Minute)
		d.Finished(&results.Trial{Variant: variant})
	}
	text := out.String()
	if !strings.HasPrefix(text, "the estimate\n") || strings.Count(text, "estimate") != 1 ||
		strings.Count(text, "pace") != 1 || !strings.Contains(text, "remaining 4 trials will take about 10 min") {
		t.Errorf("got:\n%s", text)
	}
}

func TestEstimatesSayWhatTheyAssume(t *testing.T) {
	plan, err := scenarios.Load("quickstart")
	if err != nil {
		t.Fatal(err)
	}
	hour := search.Limits{Budget: time.Hour}
	for got, want := range map[string]string{
		runTime(plan, harness.Options{Parallel: 2}):                          "from about 30 s, if pods start at once, to about 14 min, if they wait for the timeout",
		runTime(plan, harness.Options{Parallel: 2, Pool: harness.NewPool()}): "from about 1 min, if pods start at once, to about 28 min, if they wait for the timeout",
		new(searchFlags).estimate(plan):                                      "no time limit; --budget sets one\neach trial takes " + explained(plan.Cases[0].Scenario.TrialTime()),
		(&searchFlags{limits: hour, generates: true}).estimate(plan):         "for at most 60 min; --budget changes that",
	} {
		if !strings.HasSuffix(got, want) {
			t.Errorf("got %q, want it to end with %q", got, want)
		}
	}
}
