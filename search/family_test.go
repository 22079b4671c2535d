package search

import (
	"testing"

	"github.com/podstall/podstall/scenarios"
)

func TestEveryCountAndFaultCanBeShrunk(t *testing.T) {
	plan, err := scenarios.Parse("s.yaml", []byte(`{apiVersion: podstall/v1, name: t, gates: [{batch: spare}],
batches: [{name: web, pods: 3, pullSecrets: {count: 1, repeat: 545}}, {name: spare, image: {}}],
faults: [{target: api, delay: 1s}, {target: registry, delay: 1s}]}`))
	if err != nil {
		t.Fatal(err)
	}
	f, p := newFamily(plan.Cases[0].Scenario, plan.Cases[0].Scenario.Parts())
	const repeat, spare, apiFault, registryFault = 4, 5, 8, 9
	if f.floor(p, spare) != 1 {
		t.Error("the batch that the registry's fault needs can be dropped")
	}
	p = f.with(f.with(p, registryFault, 0), repeat, 7)
	if f.floor(p, spare) != 0 || f.floor(p, apiFault) != 0 {
		t.Error("a batch or a fault that nothing needs cannot be dropped")
	}
	s := f.scenario(f.with(p, spare, 0))
	if got := describe(&s); got != "3 pods, 3 secrets, 1 fault" || s.Batches[0].PullSecrets.Repeat != 7 || s.Faults[0].Target != scenarios.TargetAPI {
		t.Errorf("got %s: %+v", got, s)
	}
}
