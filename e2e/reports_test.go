//go:build cluster

package e2e

import (
	"os"
	"strings"
	"testing"
)

func wantInOutput(t *testing.T, p *process, texts ...string) {
	t.Helper()
	// Where a sentence wraps depends on the figures in it.
	unwrapped := strings.Join(strings.Fields(p.stdout.String()), " ")
	for _, text := range texts {
		if !strings.Contains(unwrapped, text) {
			t.Errorf("%s: want %q in:\n%s", p.cmd, text, &p.stdout)
		}
	}
}

// Two rounds are too few for a verdict, and enough to take shards from real
// clusters through every step to a bug report.
func TestShardsMergeIntoOneReport(t *testing.T) {
	t.Parallel()
	w := newWorkspace(t)
	w.scenario("batches: [{name: web, pods: 2, secrets: {count: 2}}]\ntrials: 2\ngate: {max: 10m}\n")
	for _, shard := range []string{"1", "2"} {
		w.run("run", "s.yaml", "--seed", "7", "--profile", "--shard", shard+"/2", "--out", "shards/"+shard).
			wantExit(0).wantStderr("the gate cannot reach a verdict")
	}
	wantInOutput(t, w.run("compare", "shards").wantExit(3), "from only 2 trials")
	wantInOutput(t, w.run("report", "shards/1", "shards/2").wantExit(0), "2 rounds", "4/4", "kubeletMemory", "Kubelet's CPU", "profiled")
	wantInOutput(t, w.run("report", "shards", "--export", "issue").wantExit(0), "issue.md", "kind.yaml", "round-2/node-1-cpu.pprof", "round-2/node-1-heap.pprof")
	wantInOutput(t, w.run("trend", "shards", "--format", "json").wantExit(0), `"ready"`)
	w.run("validate", "issue/scenario.yaml").wantExit(0)

	page, err := os.ReadFile(w.path("shards/1/report.html"))
	if check(t, err); !strings.Contains(string(page), `"n":"web-1"`) {
		t.Error("the shard's HTML report lacks a pod")
	}
}
