//go:build cluster

package invariant_test

import (
	"cmp"
	"slices"
	"testing"

	"github.com/podstall/podstall/harness"
	"github.com/podstall/podstall/harness/internal/clustertest"
	"github.com/podstall/podstall/scenarios"
)

func TestBuiltInControlsBreakNoInvariant(t *testing.T) {
	clustertest.Long(t)
	// In the other scenarios, the control is the last variant.
	controls := map[string]string{
		"same-symptom": "healthy", "secret-stall": "1.20.3", "secret-remedies": "upgrade-1.34.3",
		"mysql-lock-remedies": "member-online",
	}
	for _, name := range scenarios.Builtins() {
		plan, err := scenarios.Load(name)
		if err != nil {
			t.Fatal(err)
		}
		if len(plan.Cases) < 2 || plan.Scenario.Symptom == nil {
			continue
		}
		control := cmp.Or(controls[name], plan.Cases[len(plan.Cases)-1].Name)
		plan.Cases = slices.DeleteFunc(plan.Cases, func(c scenarios.Case) bool { return c.Name != control })
		plan.Scenario.Trials, plan.Scenario.MaxTrials = 1, 0
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			run := run(t, plan, harness.Options{})
			result := check(t, run, &run.Trials[0])
			t.Logf("%s: unchecked are %v", control, result.Unchecked)
			for _, v := range result.Violations {
				if t.Logf("%+v", v); v.Known == nil {
					t.Errorf("%s is no known bug", v.Name())
				}
			}
		})
	}
}
