//go:build cluster

package e2e

import "testing"

// The older kubelet's limiter holds these pods for 18 s, so a busy machine cannot decide the verdict.
func TestAGatePassesAnUpgradeAndFailsTheDowngrade(t *testing.T) {
	long(t)
	w := newWorkspace(t)
	w.scenario("batches: [{name: web, pods: 2, secrets: {count: 50}}]\ntrials: 6\ngate: {maxRatio: 1.2}\n")
	for _, shard := range []string{"1", "2"} {
		w.run("run", "s.yaml", "--kubernetes", "1.21.2,1.34.3", "--seed", "7", "--shard", shard+"/2",
			"--out", "shards/"+shard).wantExit(0)
	}
	wantInOutput(t, w.run("compare", "shards").wantExit(0), "PASS:", "ready time of 1.34.3 is 0.")
	wantInOutput(t, w.run("compare", "shards", "--baseline", "1.34.3").wantExit(1), "FAIL:", "ready time of 1.21.2")
}

// The gate's own number looks well, but the candidate's limiter lets no pod start in time.
func TestAHarmedCandidateFailsTheGate(t *testing.T) {
	long(t)
	w := newWorkspace(t)
	w.scenario(`
trials: 6
timeout: 15s
batches: [{name: web, secrets: {count: 100, mount: projected}}]
variants:
  - {name: old}
  - {name: new, set: {cluster.kubeletConfig: {kubeAPIQPS: 5, kubeAPIBurst: 10}}}
gate: {metric: kubeletMemory}
`)
	w.run("run", "s.yaml", "--out", "run").wantExit(1)
	w.write("run.csv", w.run("report", "run", "--format", "csv").stdout.String())
	for _, input := range []string{"run", "run.csv"} {
		compared := w.run("compare", input, "--format", "json").wantExit(1)
		wantReport(compared, "new has 6 pods not ready when their trial ended")
	}
}

// One round cannot prove a failure, but it shows whether the gate sees the harm.
func TestHarmBehindAGoodReadyTimeIsSeen(t *testing.T) {
	long(t)
	for reason, scenario := range map[string]string{
		"No pod of new was ready at the end of trial 1": `
timeout: 20s
batches: [{name: web, programs: {main: {probe: readiness}}}]
steps: [{at: 10s, do: restart-kubelet}]
faults: [{target: runtime, match: {call: ExecSync}, at: 10s, delay: 0s}]
variants: [{name: old}, {name: new, set: {faults.0.delay: 10m}}]
gate: {maxRatio: 10}
`,
		"started time of new is": `
timeout: 1m
batches:
  - name: web
    programs: {main: {probe: readiness}}
    podTemplate: {spec: {containers: [{name: main, readinessProbe: {initialDelaySeconds: 20, periodSeconds: 10}}]}}
faults: [{target: cni, delay: 0s}]
variants: [{name: old}, {name: new, set: {faults.0.delay: 8s}}]
gate: {metric: ready, maxRatio: 2}
`,
	} {
		t.Run(reason, func(t *testing.T) {
			t.Parallel()
			w := newWorkspace(t)
			w.scenario("trials: 1" + scenario)
			wantReport(w.run("run", "s.yaml", "--out", "run", "--parallel", "2").wantExit(3), reason)
		})
	}
}
