package search

import (
	"testing"

	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/podstall/podstall/harness/results"
	"github.com/podstall/podstall/scenarios"
)

func TestOnlyWhatNoTrialUsedIsRemoved(t *testing.T) {
	plan, err := scenarios.Parse("s.yaml", []byte(`
apiVersion: podstall/v1
name: s
batches: [{name: a, secrets: {count: 1}}]
steps:
  - {at: 5s, do: restart-kubelet}
  - {at: 20s, do: create-objects, batch: a, of: secrets}
  - {at: 30s, do: reboot-node}
  - {at: 40s, do: delete-pods, batch: a}
faults:
  - {target: runtime, match: {call: StopContainer}, delay: 1s}
  - {target: cni, match: {call: ADD}, delay: 1s}
`))
	if err != nil {
		t.Fatal(err)
	}
	first, second := &results.Trial{Seconds: 10}, &results.Trial{Seconds: 12}
	for _, trial := range []*results.Trial{first, second} {
		for i := range 4 {
			trial.Omit(results.StepNotRun, i)
		}
		trial.Omit(results.FaultNotApplied, 0)
	}
	first.Omit(results.FaultNotApplied, 1)
	less := withoutUnused(plan.Cases[0].Scenario, []*results.Trial{first, second})
	want := []string{"create-objects.secrets", "fault.cni.ADD", "restart-kubelet", "secrets"}
	if diff := cmp.Diff(want, sets.List(less.Traits())); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}
