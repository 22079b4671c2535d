//go:build cluster

package e2e

import (
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
)

const everyNeighbour = `
batches: [{name: web, image: {}, pvcs: {count: 1, driver: csi}}]
faults:
  - {target: webhook}
  - {target: runtime}
  - {target: csi, match: {call: ControllerUnpublishVolume}}
  - {target: cni, delay: 1h}
`

// It is not parallel, as other tests change the host's mount table.
func TestNoNeighbourOutlivesAKill(t *testing.T) {
	longAlone(t)
	w := newWorkspace(t)
	w.scenario(everyNeighbour)
	before := hostState(t)
	podstall := w.start("run", "s.yaml", "--out", "out")
	// By the time of the network, the pod's volume is mounted.
	cluster := w.awaitProgram(podstall, "podstall-network")
	running := members(t, cluster)
	for _, name := range []string{"registry", "csi-driver", "csi-attacher", "webhook", "runtime-proxy"} {
		if len(running["podstall-"+name]) != 1 {
			t.Errorf("the %s is not in the cluster's cgroup: %v", name, running)
		}
	}
	check(t, podstall.cmd.Process.Kill())
	for deadline := time.Now().Add(time.Minute); len(members(t, cluster)) > 0; time.Sleep(100 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("processes remain: %v", members(t, cluster))
		}
	}
	w.run("clean").wantExit(0)
	w.wantGone(cluster)
	if diff := cmp.Diff(before, hostState(t)); diff != "" {
		t.Errorf("the host changed:\n%s", diff)
	}
}
