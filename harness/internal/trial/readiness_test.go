//go:build cluster

package trial

import (
	"testing"

	"github.com/podstall/podstall/harness/internal/cluster"
	"github.com/podstall/podstall/harness/internal/clustertest"
	"github.com/podstall/podstall/harness/measure"
	"github.com/podstall/podstall/internal/quantity"
)

const crashLoop = "batches: [{name: web, programs: {main: {probe: liveness, passAfter: never}}}]\n"

func crashLoopIsSeen(t *testing.T, c cluster.Cluster) {
	wantReproduced(t, runOn(t, c, parse(t, crashLoop+"timeout: 3m\nsymptom: {metric: restarts, above: 0}")), true)
}

func crashLoopIsNoZero(t *testing.T, c cluster.Cluster) {
	result := runOn(t, c, parse(t, crashLoop+"timeout: 3m"))
	if values, err := measure.Of(&result, quantity.Restarts); err != nil || values[0].High == 0 {
		t.Errorf("got the restarts %+v, %v; want a lower bound", values, err)
	}
}

func healthyProbeShowsAbsence(t *testing.T, c cluster.Cluster) {
	wantReproduced(t, runOn(t, c, parse(t, `
timeout: 3m
symptom: {metric: restarts, above: 0}
batches: [{name: web, programs: {main: {probe: liveness}}}]
`)), false)
}

// The pod turns unready and recovers while the server that podstall watches is away.
func TestAFlipWhileTheWatchIsDown(t *testing.T) {
	t.Parallel()
	s := parse(t, `
timeout: 2m
cluster: {apiServers: 2}
symptom: {metric: readyFlips, above: 0}
batches: [{name: web, programs: {main: {probe: readiness, answerIn: 1s}}}]
steps:
  - {afterReady: web, do: restart-apiserver, server: 1, down: 10s, kill: true}
  - {afterReady: web, at: 1s, do: restart-kubelet}
`)
	result := runOn(t, clustertest.Start(t, s), s)
	if p := result.Pods[0]; !p.Healthy() || *p.ReadyFlips == 0 && !p.MoreFlips {
		t.Errorf("got %+v, want a pod that recovered, and no exact 0 flips", p)
	}
	if result.Reproduced != nil && !*result.Reproduced {
		t.Error("the trial claims that there was no flip")
	}
}

func TestAPodThatIsNeverReadyAgain(t *testing.T) {
	t.Parallel()
	s := parse(t, `
timeout: 10s
batches: [{name: web, programs: {main: {probe: readiness}}}]
faults: [{target: runtime, match: {call: ExecSync}, at: 15s, delay: 10m}]
steps: [{at: 15s, do: restart-kubelet}]
`)
	p := runOn(t, clustertest.Start(t, s), s).Pods[0]
	if p.Healthy() || p.LostReady == nil || p.ObservedFor-*p.LostReady < 9.9 {
		t.Errorf("got %+v, want a pod that lost readiness and had its timeout to regain it", p)
	}
}
