package scenarios_test

import (
	"testing"

	"github.com/podstall/podstall/scenarios"
)

// From 1.35 a kubelet gets secrets through watches, so a fault on lists would apply to no call.
func TestSameSymptomDelaysWatchesToo(t *testing.T) {
	plan, err := scenarios.Load("same-symptom")
	if err != nil {
		t.Fatal(err)
	}
	var matches []scenarios.Match
	for _, c := range plan.Cases {
		for _, f := range c.Scenario.Faults {
			if f.Target == scenarios.TargetAPI {
				matches = append(matches, f.Match)
			}
		}
	}
	if len(matches) != 1 || matches[0].Verb != "" {
		t.Errorf("the API faults match %+v, want one that names no verb", matches)
	}
}
