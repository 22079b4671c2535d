package symptom

import (
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/podstall/podstall/harness/internal/resultstest"
	"github.com/podstall/podstall/harness/results"
	"github.com/podstall/podstall/scenarios"
)

func parseSymptom(symptom string) (*scenarios.Plan, error) {
	const head = "apiVersion: podstall/v1\nname: test\nbatches: [{name: a, pods: 2}, {name: b}]\nsymptom: "
	return scenarios.Parse("test.yaml", []byte(head+symptom))
}

// In the history, a-0 has waited for a sandbox for all of the trial, and b-0 cannot be scheduled.
func TestViolates(t *testing.T) {
	pending := results.PodState{Status: corev1.PodStatus{Phase: corev1.PodPending}}
	history := &results.History{
		Nodes: []results.NodeHistory{{Name: "node-1", Until: 100}},
		Pods: []results.PodHistory{
			{
				Name: "a-0", UID: "a", Batch: "a", Node: "node-1", States: []results.PodState{pending},
				Shape: results.PodShape{Containers: []results.ContainerShape{{Name: "main"}}},
			},
			{Name: "b-0", UID: "b", Batch: "b", States: []results.PodState{pending, pending}},
		},
	}
	for _, test := range []struct {
		symptom    string
		seconds    float64
		stepNotRun bool
		want       string
	}{
		{"{violates: any}", 100, false, "true"},
		{"{violates: pod-starts}", 100, true, "true"},
		{"{violates: pod-starts/no-sandbox, batch: a}", 100, false, "true"},
		{"{violates: pod-starts/runs-twice}", 100, false, "false"},
		{"{violates: pod-starts, pods: 2}", 100, false, "false"},
		{"{violates: any, batch: b}", 100, false, "false"},
		{"{violates: pod-ends}", 10, false, "false"},
		{"{violates: pod-ends}", 100, true, "unknown"},
		{"{violates: any}", 10, false, "unknown"},
	} {
		plan, err := parseSymptom(test.symptom)
		if err != nil {
			t.Fatal(err)
		}
		trial := results.Trial{Valid: true, Seconds: test.seconds}
		trial.Pods = []results.Pod{{UID: "a", Scheduled: new(0.0)}, {UID: "b"}}
		if test.stepNotRun {
			trial.Omit(results.StepNotRun, 0)
		}
		draft := resultstest.Draft(t)
		if err := draft.SetHistory(history); err != nil {
			t.Fatal(err)
		}
		draft.Attach(&trial)
		if err := Judge(&plan.Cases[0].Scenario, &trial); err != nil || resultstest.Reproduced(trial) != test.want {
			t.Errorf("%+v: got %s, %v", test, resultstest.Reproduced(trial), err)
		}
		// At 10 s the pod may still start, and could then break any invariant.
		if _, pending := OfViolations(&plan.Cases[0].Scenario, &trial, history); pending != (test.seconds == 10) {
			t.Errorf("%+v: pending is %t", test, pending)
		}
	}
}

func TestMisspelledViolatesIsRefused(t *testing.T) {
	for violates, want := range map[string]string{"pod-end": "pod-ends", "pod-ends/no-sigtrem": "no-sigterm"} {
		if _, err := parseSymptom("{violates: " + violates + "}"); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want a hint of %s", violates, err, want)
		}
	}
}
