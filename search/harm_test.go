package search

import (
	"errors"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/podstall/podstall/harness/results"
	"github.com/podstall/podstall/reports/compare"
	"github.com/podstall/podstall/scenarios"
)

// harms are the ways in which a trial's workload fails while its times look good.
func harms() map[string]func(*results.Trial) {
	stall := func(t *results.Trial) { t.Pods[0] = results.Pod{Outcome: results.OutcomeTimeout, ObservedFor: 55} }
	return map[string]func(*results.Trial){
		"a stall":                     stall,
		"a stall in an invalid trial": func(t *results.Trial) { stall(t); t.Invalidate("the watch broke") },
		"lost readiness":              func(t *results.Trial) { t.Pods[0].LostReady = new(30.0) },
		"a crash": func(t *results.Trial) {
			t.Crash = &results.Crash{Component: "kubelet"}
			t.Invalidate("the kubelet crashed")
		},
	}
}

func TestACountWithAFailedTrialDoesNotHold(t *testing.T) {
	for name, harm := range harms() {
		b := bench{t: t, rate: runs, ready: limited, alter: func(s *scenarios.Scenario, trial *results.Trial) {
			if s.Batches[0].Secrets.Count > 40 && trial.Round%3 == 1 {
				harm(trial)
			}
		}}
		if got, err := b.lab(1).Capacity(t.Context(), newQuery(t)); err != nil || *got.Holds > 40 || *got.Breaks <= 40 {
			t.Errorf("%s: got %v, %v", name, got, err)
		}
	}
}

func TestARemedyThatDoesHarmIsNotAdvised(t *testing.T) {
	for name, harm := range harms() {
		b := bench{t: t, rate: runs, ready: byNodes(0.03, 20, 2), alter: func(s *scenarios.Scenario, trial *results.Trial) {
			if s.Cluster.Nodes == 2 && trial.Round == 3 {
				harm(trial)
			}
		}}
		b.remedies = nodeRemedies(map[string]string{"risky": "2"}, "risky")
		got, err := b.advise(1)
		if err != nil || len(got.Remedies) > 0 || len(got.Dropped) != 1 {
			t.Errorf("%s: got %v, %v", name, got, err)
		}
	}
}

func TestAdviseHasNoAnswerWithoutTheSymptom(t *testing.T) {
	cases := casesOf(t, "batches: [{name: web}]\nsymptom: {notReadyAfter: 1m}")
	b := bench{t: t, rate: runs, ready: func(*scenarios.Scenario, *rand.Rand) float64 { return 2 }}
	b.remedies = nodeRemedies(map[string]string{"cure": "2"}, "cure")
	got, err := b.lab(1).Advise(t.Context(), cases, compare.DefaultGate())
	if !errors.Is(err, ErrNoAnswer) || !strings.Contains(err.Error(), "the symptom showed in 0 of 2 trials") {
		t.Fatalf("got %v, %v", got, err)
	}
	if !strings.Contains(textOf(t, got), "NOT SETTLED") {
		t.Error(got)
	}
}

func TestBisectDoesNotBlameAReleaseForABusyMachine(t *testing.T) {
	b := bench{t: t, rate: badIn121(1), alter: func(_ *scenarios.Scenario, trial *results.Trial) {
		trial.Saturated = *trial.Reproduced
	}}
	flip, err := bisectReleases(t, b.lab(1), newBisection(t, "1.18.8", "1.21.2"))
	if !errors.Is(err, ErrNoAnswer) || !strings.Contains(err.Error(), "saturated whenever 1.21.0 showed the bug") {
		t.Errorf("got %v, %v", flip, err)
	}
}
