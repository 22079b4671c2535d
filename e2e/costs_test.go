//go:build cluster

package e2e

import (
	"encoding/json"
	"testing"
)

func TestAGateOnWatchesFailsTheWatchStrategy(t *testing.T) {
	long(t)
	w := newWorkspace(t)
	w.scenario(`
trials: 6
batches: [{name: p, pods: 2, secrets: {count: 40}}]
matrix: {cluster.kubeletConfig.configMapAndSecretChangeDetectionStrategy: [Get, Watch]}
gates: [{metric: apiWatches}]
`)
	w.run("run", "s.yaml", "--out", "out").wantExit(1)
}

// The Job's watches are gone by the end of each trial. The control plane has about five of its own.
func TestCapacitySeesTheWatchesOfAJob(t *testing.T) {
	long(t)
	w := newWorkspace(t)
	w.scenario(`
batches:
  - {name: migrate, kind: Job, secrets: {count: 1, mount: projected}, programs: {main: {exitAfter: 1s}}}
  - {name: web, afterReady: migrate, after: 6s}
`)
	r := w.run("capacity", "s.yaml", "--vary", "batches.migrate.secrets.count", "--metric", "apiWatches", "--max", "50",
		"--up-to", "200", "--out", "out", "--format", "json")
	r.wantExit(0)
	var got struct{ Holds, Breaks int }
	err := json.Unmarshal([]byte(r.stdout.String()), &got)
	if err != nil || got.Holds < 35 || got.Holds > 50 || got.Breaks > 55 {
		t.Errorf("got %+v, %v; want a limit near 45 secrets", got, err)
	}
}
