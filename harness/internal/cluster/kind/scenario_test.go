//go:build kind && linux

package kind_test

import (
	"io"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/podstall/podstall/harness"
	"github.com/podstall/podstall/harness/internal/cluster/kind"
	"github.com/podstall/podstall/harness/internal/clustertest"
	"github.com/podstall/podstall/harness/results"
	"github.com/podstall/podstall/scenarios"
)

// The image holds Kubernetes 1.34.3 and containerd 1.6, so all three versions
// are swapped in. The trial ends with a pod that a finalizer holds.
const twoNodes = `
apiVersion: podstall/v1
name: two-nodes
cluster:
  kubernetes: 1.34.0
  containerd: 1.7.24
  nodes: 2
  kubeletConfig: {kubeAPIQPS: 20}
batches:
  - name: app
    pods: 4
    secrets: {count: 5}
    configMaps: {count: 1}
    pvcs: {count: 1}
    podTemplate:
      spec:
        topologySpreadConstraints:
          - maxSkew: 1
            topologyKey: kubernetes.io/hostname
            whenUnsatisfiable: DoNotSchedule
            nodeTaintsPolicy: Honor
            labelSelector: {matchLabels: {podstall/batch: app}}
  - {name: db, pods: 1, afterReady: app}
operator:
  manages: [db]
  retryDelay: 1s
  fault: {kind: failing-delete, pod: 0}
steps:
  - {afterReady: db, at: 1s, do: delete-pods, batch: db, pods: [0]}
  - {afterReady: app, at: 1s, do: update-objects, batch: app, of: configMaps, pods: [0]}
  - {afterReady: app, at: 4s, do: touch-pods, batch: app, pods: [0]}
  - {afterReady: db, at: 6s, do: restart-kubelet, node: node-2}
symptom: {notDeletedAfter: 10s}
trials: 1
timeout: 5m
`

// onlyTrial runs a scenario of one trial.
func onlyTrial(t *testing.T, scenario string) results.Trial {
	t.Helper()
	plan, err := scenarios.Parse("scenario.yaml", []byte(scenario))
	if err != nil {
		t.Fatal(err)
	}
	run, err := harness.Run(t.Context(), plan, harness.Options{
		Out: t.TempDir(), Provider: harness.Kind, Image: os.Getenv("PODSTALL_TEST_IMAGE"), StopEarly: true,
	})
	if err != nil {
		t.Fatal(err)
	}
	kind.AssertNothingLeft(t)
	return run.Trials[0]
}

// readyOn lists the node of each ready pod of the batch app.
func readyOn(trial results.Trial) (nodes []string) {
	for _, pod := range trial.Pods {
		if pod.Batch == "app" && pod.Outcome == results.OutcomeReady {
			nodes = append(nodes, pod.Node)
		}
	}
	slices.Sort(nodes)
	return nodes
}

func TestThreeWorkers(t *testing.T) {
	clustertest.Long(t)
	trial := onlyTrial(t, `{apiVersion: podstall/v1, name: three, trials: 1, cluster: {kindConfig: three-workers},
batches: [{name: app, pods: 3, secrets: {count: 2}}], steps: [{afterReady: app, do: restart-kubelet, node: node-3}]}`)
	if !trial.Valid || !slices.Equal(readyOn(trial), []string{"node-1", "node-2", "node-3"}) ||
		len(trial.Outages) != 1 || trial.Outages[0].To == nil {
		t.Errorf("want a pod on each worker, and a kubelet that came back: %+v", trial)
	}
}

// A trial is invalid unless the kubelet has the settings that podstall gave it, its cgroup driver among them.
func TestKubeletFromBeforeTheSystemdDriver(t *testing.T) {
	clustertest.Long(t)
	trial := onlyTrial(t, `{apiVersion: podstall/v1, name: old, trials: 1, timeout: 2m, cluster: {kubelet: 1.23.6},
batches: [{name: app, pods: 2, secrets: {count: 2}}]}`)
	if !trial.Valid || trial.Versions.Kubelet != "1.23.6" || len(readyOn(trial)) != 2 {
		t.Errorf("want two ready pods on kubelet 1.23.6: %+v", trial)
	}
}

func TestScenarioOnTwoNodes(t *testing.T) {
	trial := onlyTrial(t, twoNodes)
	if !trial.Valid || trial.Reproduced == nil || !*trial.Reproduced {
		t.Fatalf("no pod was stuck on its finalizer: %+v", trial)
	}
	if want := (results.Versions{Kubernetes: "1.34.0", Kubelet: "1.34.0", Containerd: "1.7.24"}); trial.Versions != want {
		t.Errorf("read back %+v, want %+v", trial.Versions, want)
	}
	if used := readyOn(trial); !slices.Equal(used, []string{"node-1", "node-1", "node-2", "node-2"}) {
		t.Errorf("pods are ready on %v", used)
	}

	if len(trial.Changes) != 1 || len(trial.Changes[0].Deliveries) != 1 || trial.Changes[0].Deliveries[0].After == nil {
		t.Errorf("the change was not seen in the pod's volume: %+v", trial.Changes)
	}
	if len(trial.Outages) != 1 || trial.Outages[0].To == nil {
		t.Errorf("the kubelet was not seen to come back: %+v", trial.Outages)
	}

	log, err := trial.Open(results.LogName("node-2", "containerd"))
	if err != nil {
		t.Fatal(err)
	}
	defer log.Close()
	if text, err := io.ReadAll(log); err != nil || !strings.Contains(string(text), "RunPodSandbox") || strings.Contains(string(text), "PullImage") {
		t.Errorf("containerd should have run pods and pulled nothing (%v):\n%s", err, text)
	}
}
