package reports

import (
	"strings"
	"testing"

	"github.com/podstall/podstall/harness/results"
	"github.com/podstall/podstall/scenarios"
)

func TestExitCode(t *testing.T) {
	const (
		gate, noGate     = true, false
		shard, whole     = true, false
		seen, absent, no = scenarios.ExpectReproduced, scenarios.ExpectAbsent, scenarios.Expectation("")
	)
	// Against a baseline of fast trials, each of the candidate's is fast (f), slow
	// and so showing the symptom (s), invalid (x), or invalid by a crash (c).
	for _, c := range []struct {
		candidate    string
		gated, shard bool
		expect       scenarios.Expectation
		want         int
	}{
		{"ssssss", noGate, whole, no, ExitOK},
		{"fffffx", noGate, whole, no, ExitBroken},
		{"ffffff", gate, whole, no, ExitOK},
		{"ssssss", gate, whole, no, ExitFailed},
		{"sss", gate, whole, no, ExitInconclusive},
		{"ffffffx", gate, whole, no, ExitOK},
		{"ffffffc", gate, whole, no, ExitBroken},
		{"fffffx", gate, whole, no, ExitBroken},
		{"ffffffxx", gate, whole, no, ExitBroken},
		{"ssssssxx", gate, whole, no, ExitFailed},
		{"fs", noGate, whole, seen, ExitOK},
		{"xs", noGate, whole, seen, ExitOK},
		{"ff", noGate, whole, seen, ExitFailed},
		{"fx", noGate, whole, seen, ExitBroken},
		{"fx", noGate, whole, absent, ExitBroken},
		{"sx", gate, whole, absent, ExitFailed},
		{"ssssss", gate, shard, no, ExitOK},
		{"sssssx", gate, shard, no, ExitBroken},
	} {
		run := &results.Run{}
		run.Scenario = scenarios.Scenario{Trials: len(c.candidate), Expect: c.expect}
		if c.gated {
			run.Scenario.Gate = &scenarios.Gate{}
		}
		if c.shard {
			run.Shard = results.Shard{Index: 1, Count: 2}
		}
		for _, v := range [][2]string{{"baseline", strings.Repeat("f", len(c.candidate))}, {"candidate", c.candidate}} {
			run.Variants = append(run.Variants, results.Variant{Name: v[0], Scenario: run.Scenario})
			for i, kind := range v[1] {
				ready := map[rune]float64{'f': 1, 's': 3}[kind]
				run.Trials = append(run.Trials, results.Trial{
					Variant: v[0], Round: i + 1, Valid: kind == 'f' || kind == 's', Reproduced: new(kind == 's'), Pods: []results.Pod{{Ready: &ready}},
				})
				if kind == 'c' {
					run.Trials[len(run.Trials)-1].Crash = &results.Crash{}
				}
			}
		}
		if code, why := Judge(run); code != c.want {
			t.Errorf("%+v: exit %d (%s)", c, code, why)
		}
	}
}
