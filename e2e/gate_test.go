//go:build cluster

package e2e

import (
	"path/filepath"
	"testing"
)

// In each of these the gate's own number looks well, and the candidate's pods are harmed.
func TestAHarmedCandidateFailsTheGate(t *testing.T) {
	long(t)
	for file, reason := range map[string]string{
		"one-slow-pod.yaml":           "new stalled in 6 of 6 trials",
		"dead-candidate.yaml":         "new has 6 pods not ready when their trial ended",
		"never-ready-again.yaml":      "new has 6 pods not ready when their trial ended",
		"probe-hides-regression.yaml": "started time of after is",
	} {
		t.Run(file, func(t *testing.T) {
			w := newWorkspace(t)
			scenario, err := filepath.Abs("testdata/" + file)
			check(t, err)
			w.run("run", scenario, "--out", "run", "--parallel", "4").wantExit(1)
			w.write("run.csv", w.run("report", "run", "--format", "csv").stdout.String())
			for _, input := range []string{"run", "run.csv"} {
				wantReport(w.run("compare", input, "--format", "json").wantExit(1), reason)
			}
		})
	}
}
