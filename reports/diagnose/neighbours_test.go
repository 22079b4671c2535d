package diagnose

import (
	"testing"

	"github.com/podstall/podstall/harness/results"
	"github.com/podstall/podstall/reports/diagnose/phase"
	"github.com/podstall/podstall/reports/diagnose/read"
)

// A long postStart hook lies in the status lag, which other pods' slow starts cannot explain.
func TestRuntimeCallsExplainOnlyTheirPhases(t *testing.T) {
	for _, c := range []struct {
		operation string
		in        phase.Phase
		named     bool
	}{
		{"start_container", phase.Containers, true},
		{"start_container", phase.StatusLag, false},
		{"list_podsandbox", phase.StatusLag, true},
		{"list_podsandbox", phase.Containers, false},
	} {
		f := newFacts(builtIn())
		f.allPods, f.Trial, f.byUID = true, &results.Trial{}, map[string]read.Ref{}
		f.spans = [][]phase.Span{{{Phase: c.in, To: 50}}}
		f.addTimeline(&results.Pod{Name: "web", UID: "u", Node: "n", Scheduled: new(0.0), Started: new(50.0), Ready: new(50.0)}, f.spans[0])
		f.node("n").Work = &results.KubeletSample{Neighbours: &results.Neighbours{Calls: []results.Calls{
			{To: results.CalleeRuntime, Operation: c.operation, Tally: results.Tally{Count: 8, Seconds: 120}},
		}}}
		if got := rank(f.finish(), analyzers()).has(func(c *claim) bool { return c.rule.Name == slowRuntime }); got != c.named {
			t.Errorf("with a slow %s and a wait in %q, the runtime is named: %t", c.operation, c.in, got)
		}
	}
}
