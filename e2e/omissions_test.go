//go:build cluster

package e2e

import (
	"slices"
	"strings"
	"testing"

	"github.com/podstall/podstall/harness/results"
)

func TestWhatDidNotTakePlaceProvesNothing(t *testing.T) {
	t.Parallel()
	w := newWorkspace(t)
	// Every kubelet logs the text as it starts, and this one watches its secrets and gets none.
	w.scenario(`
trials: 1
timeout: 1m
batches: [{name: web, secrets: {count: 1}}, {name: db, after: 5s}]
operator: {manages: [db], retryDelay: 500ms, fault: {kind: failing-delete}}
faults:
  - {target: api, match: {client: kubelet, verb: get, resource: secrets}, error: 500}
  - {target: api, match: {client: kubelet, verb: delete, resource: secrets}, error: 500, avoidable: true}
  - {target: runtime, match: {call: RunPodSandbox}, delay: 10ms}
  - {target: cni, match: {call: DEL}, delay: 1s, at: 1h}
steps:
  - {do: touch-pods, batch: db}
  - {at: 1s, do: wait}
  - {afterReady: web, do: delete-objects, batch: web, of: secrets}
  - {afterReady: web, do: delete-objects, batch: web, of: secrets}
symptom: {log: Started kubelet}
expect: absent
`)
	podstall := w.start("run", "s.yaml", "--out", "out", "--no-evidence").wantExit(3)
	trial := w.load("out").Trials[0]
	if !trial.Valid || trial.Reproduced != nil || trial.Matched != nil {
		t.Fatalf("want a valid trial that cannot tell, with no matched line:\n%s", &podstall.stdout)
	}
	want := []results.Omission{
		{Kind: results.StepFoundNothing, Index: 3}, {Kind: results.FaultNotApplied, Index: 0},
		{Kind: results.FaultNotApplied, Index: 3}, {Kind: results.OperatorFaultNotApplied},
	}
	if !slices.Equal(trial.Omissions, want) {
		t.Errorf("got the omissions %#v, want %#v", trial.Omissions, want)
	}
	said := strings.Join(strings.Fields(podstall.stdout.String()), " ")
	if !strings.Contains(said, "touch-pods ran late") || strings.Contains(said, "wait ran late") {
		t.Errorf("want touch-pods alone to be late, as its pod came after 5 s:\n%s", &podstall.stdout)
	}
}
