//go:build cluster

package action

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

const gate = `
apiVersion: podstall/v1
name: gate
batches: [{name: web}]
trials: 2
timeout: 2m
symptom: {notReadyAfter: 1m}
expect: reproduced
gate: {max: 2m}
`

const healthy = `
apiVersion: podstall/v1
name: healthy
batches: [{name: web}]
symptom: {notReadyAfter: 1m}
expect: absent
`

func TestShardsOnRealClusters(t *testing.T) {
	t.Parallel()
	binary, err := filepath.Abs("../../bin/podstall")
	check(t, err)
	scenario := filepath.Join(t.TempDir(), "my gate.yaml")
	write(t, scenario, gate)
	shared := []string{"BINARY=" + binary}

	judge := newJob(t, shared...)
	judge.step("plan", 0)
	for _, shard := range []string{"1/2", "2/2"} {
		j := newJob(t, append(shared, "SCENARIO="+scenario, "SHARD="+shard, "ARGS=--no-evidence")...)
		j.step("plan", 0)
		j.step("gate", 0)
		// This is what uploading and downloading the artifact comes to.
		check(t, os.CopyFS(filepath.Join(judge.output("results"), j.output("artifact")), os.DirFS(j.output("results"))))
	}
	// No shard alone can show that the symptom never appears. Together they do.
	judge.step("gate", 1)
	page := read(t, judge.output("results")+"/report.html")
	if !mentions(judge.summary(), "against expectation") || !mentions(page, "against expectation") {
		t.Errorf("the summary is:\n%s", judge.summary())
	}

	noShards := newJob(t, shared...)
	noShards.step("gate", 2)
	if !strings.Contains(noShards.summary(), "exit code 2") {
		t.Errorf("the summary is:\n%s", noShards.summary())
	}
}

func TestWholeRunOnARealCluster(t *testing.T) {
	t.Parallel()
	binary, err := filepath.Abs("../../bin/podstall")
	check(t, err)
	scenario := filepath.Join(t.TempDir(), "healthy.yaml")
	write(t, scenario, healthy)
	j := newJob(t, "BINARY="+binary, "SCENARIO="+scenario, "ARGS=--trials 1 --no-evidence")
	j.step("plan", 0)
	j.step("gate", 0)
	if read(t, j.output("results")+"/report.html") == "" || !mentions(j.summary(), "as expected") || j.output("exit-code") != "0" {
		t.Errorf("the summary is:\n%s", j.summary())
	}
}

func mentions(text, words string) bool { return strings.Contains(strings.ToLower(text), words) }
