package harness

import (
	"testing"

	"github.com/podstall/podstall/scenarios"
)

func TestOnlySmallScenariosThatWaitSuitAPool(t *testing.T) {
	for _, c := range []struct {
		scenario string
		options  Options
		want     bool
	}{
		{"quickstart", Options{Provider: Local}, true},
		{"secret-stall", Options{Provider: Local}, true},
		{"quickstart", Options{Provider: Kind}, false},
		{"quickstart", Options{Provider: Existing}, false},
		{"quickstart", Options{Provider: Auto, Image: "node"}, false},
		{"quickstart", Options{Provider: Local, Keep: true}, false},
		{"quickstart", Options{Provider: Local, Profile: true}, false},
		{"upgrade-gate", Options{Provider: Local}, false},
		{"spark-secrets", Options{Provider: Local}, false},
		{"restart-unready", Options{Provider: Local}, false},
		{"stale-watch", Options{Provider: Local}, false},
		{"lock-contention", Options{Provider: Local}, false},
	} {
		plan, err := scenarios.Load(c.scenario)
		if err != nil {
			t.Fatal(err)
		}
		if got := SuitsPool(plan, c.options); got != c.want {
			t.Errorf("%s with %+v: got %t", c.scenario, c.options, got)
		}
	}
}
