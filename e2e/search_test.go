//go:build cluster

package e2e

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/podstall/podstall/harness/search"
	"github.com/podstall/podstall/scenarios"
)

// trialsIn counts the stored trials of a search, by run folder.
func trialsIn(w *workspace, folder string) (byRun map[string]int, total int) {
	w.t.Helper()
	entries, err := os.ReadDir(w.path(folder))
	check(w.t, err)
	byRun = map[string]int{}
	for _, e := range entries {
		n := len(w.load(filepath.Join(folder, e.Name())).Trials)
		byRun[e.Name()], total = n, total+n
	}
	return byRun, total
}

// The kubelet reworded its throttling message in 1.21.0. That is a real flip,
// which takes seconds to see and does not depend on the machine's speed.
func TestBisectFindsARealFlipAcrossAnInterruption(t *testing.T) {
	t.Parallel()
	w := newWorkspace(t)
	w.scenario(`
batches: [{name: reader, secrets: {count: 25}}]
symptom: {log: due to client-side throttling}
timeout: 3m
`)
	args := []string{"bisect", "s.yaml", "--good", "1.20.3", "--bad", "1.21.2", "--confidence", "0.7", "--format", "json", "--out", "hunt"}
	first := w.start(args...)
	first.await("a finished trial", func() bool {
		done, _ := filepath.Glob(w.path("hunt/*/trials/*")) // Only a malformed pattern fails.
		return len(done) > 0
	})
	check(t, first.cmd.Process.Signal(os.Interrupt))
	first.wantExit(130).wantStderr("--resume --out hunt")

	answer := w.run(append(args, "--resume")...).wantExit(0).stdout.String()
	var flip search.Flip
	check(t, json.Unmarshal([]byte(answer), &flip))
	if flip.Direction != search.Broke || flip.Before != "1.20.3" || flip.After != "1.21.0" || !slices.Equal(flip.Untested, []string{"1.20.4+"}) {
		t.Errorf("got %s", answer)
	}
	stored, total := trialsIn(w, "hunt")
	for _, tried := range flip.Tried {
		if stored[tried.Version] != tried.Valid+tried.Invalid {
			t.Errorf("the folder has %d trials of %s, and the answer rests on %+v", stored[tried.Version], tried.Version, tried)
		}
	}

	again := w.run(append(args, "--resume")...).wantExit(0).stdout.String()
	if _, now := trialsIn(w, "hunt"); again != answer || now != total {
		t.Errorf("resuming a finished search ran %d more trials, and gave %s", now-total, again)
	}
	w.run(append(args, "--resume", "--set", "batches.reader.secrets.count=26")...).wantExit(2).wantStderr("the scenario has changed")
}

func TestShrinkGivesAScenarioThatRuns(t *testing.T) {
	t.Parallel()
	w := newWorkspace(t)
	w.scenario(`
batches:
  - name: stuck
    secrets: {count: 2}
    podTemplate: {spec: {nodeSelector: {pool: none}}}
symptom: {notReadyAfter: 6s, log: node affinity/selector}
timeout: 20s
`)
	small := w.run("shrink", "s.yaml", "--parallel", "2", "--out", "hunt").wantExit(0).wantStderr("Confirmed in 3 of 3 fresh trials, with the cause unschedulable")
	plan, err := scenarios.Parse("small.yaml", []byte(small.stdout.String()))
	check(t, err)
	if counts := plan.Cases[0].Scenario.Counts(); counts.Pods != 1 || counts.Secrets != 0 || plan.Scenario.Expect != scenarios.ExpectReproduced {
		t.Errorf("got:\n%s", &small.stdout)
	}
	w.write("small.yaml", small.stdout.String())
	w.run("run", "small.yaml").wantExit(0)
}

func TestBisectByGate(t *testing.T) {
	long(t)
	w := newWorkspace(t)
	// At 5 requests a second these take 8 s at least; from 1.27 the limit is 50.
	w.scenario(`
batches: [{name: reader, secrets: {count: 50}}]
gate: {maxRatio: 1.5, minDelta: 3s}
maxTrials: 12
`)
	answer := w.run("bisect", "s.yaml", "--good", "1.29.4", "--bad", "1.25.3", "--confidence", "0.9", "--format", "json").wantExit(0).stdout.String()
	var flip search.Flip
	check(t, json.Unmarshal([]byte(answer), &flip))
	if flip.Direction != search.Fixed || flip.Before > "1.27" || flip.After < "1.27" {
		t.Errorf("got %s", answer)
	}
}
