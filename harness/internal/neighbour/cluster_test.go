//go:build cluster

package neighbour_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/podstall/podstall/harness/internal/clustertest"
)

// Each neighbour fails at first and is then slow, so the pod must have met them all.
func TestAPodMeetsEveryNeighbour(t *testing.T) {
	t.Parallel()
	meetEveryNeighbour(t, "{kubernetes: 1.34.3}")
}

func TestOtherReleasesMeetEveryNeighbour(t *testing.T) {
	long(t)
	for name, cluster := range map[string]string{
		"oldest": "{kubernetes: 1.18.8, containerd: 1.4.13}",
		"middle": "{kubernetes: 1.29.4, nodes: 2}",
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			meetEveryNeighbour(t, cluster)
		})
	}
}

func meetEveryNeighbour(t *testing.T, cluster string) {
	trial := run(t, `
cluster: `+cluster+`
timeout: 2m
batches:
  - name: web
    pods: 2
    image: {size: 2Mi, layers: 3, sharing: pod}
    pullSecrets: {count: 1}
    pvcs: {count: 1, driver: csi, files: 10}
    secrets: {count: 2, mount: csi}
faults:
  - {target: webhook, delay: 1s}
  - {target: csi, delay: 1s}
  - {target: cni, delay: 1s}
  - {target: registry, delay: 1s}
  - {target: runtime, match: {call: StartContainer}, delay: 1s}
`)
	wantAtLeast(t, "four neighbours of a second each", readyTimes(t, trial, "web")[0], 4)
	wantAtLeast(t, "admission", trial.Pods[0].Created, 1)
	// A crowded machine can make other warnings, but none of these.
	for _, failure := range []string{"Failed to pull", "kubernetes.io/csi", "FailedCreatePodSandBox"} {
		if got := warnings(t, trial); strings.Contains(got, failure) {
			t.Errorf("a neighbour that was only slow failed:\n%s", got)
		}
	}
}

func long(t *testing.T) {
	t.Helper()
	clustertest.Long(t)
	t.Parallel()
}

func TestSerialAgainstParallelPulls(t *testing.T) {
	long(t)
	const pods, delay = 4, 5
	last := func(serial bool) float64 {
		return readyTimes(t, run(t, fmt.Sprintf(`
cluster: {kubeletConfig: {serializeImagePulls: %t}}
batches: [{name: web, pods: %d, image: {sharing: pod}}]
faults: [{target: registry, delay: %ds}]`, serial, pods, delay)), "web")[pods-1]
	}
	if serial, parallel := last(true), last(false); serial < pods*delay || parallel >= pods*delay {
		t.Errorf("the last pod took %.1f s with serial pulls, and %.1f s with parallel ones", serial, parallel)
	}
}

func TestPullsShareTheBandwidth(t *testing.T) {
	long(t)
	trial := run(t, `
cluster: {kubeletConfig: {serializeImagePulls: false}}
batches: [{name: web, pods: 2, image: {size: 5Mi, layers: 2, sharing: pod}}]
faults: [{target: registry, bandwidth: 1Mi}]`)
	wantAtLeast(t, "10 MiB at 1 MiB a second", readyTimes(t, trial, "web")[1], 10)
}

func TestAPullThatIsCutOffResumes(t *testing.T) {
	long(t)
	trial := run(t, `
batches: [{name: web, image: {size: 20Mi, layers: 1}}]
faults: [{target: registry, bandwidth: 1Mi}]
steps: [{at: 15s, do: restart-containerd}]
timeout: 2m`)
	wantAtLeast(t, "20 MiB at 1 MiB a second", readyTimes(t, trial, "web")[0], 20)
	if got := warnings(t, trial); strings.Contains(got, "416 ") || !strings.Contains(got, "Failed to pull") {
		t.Errorf("the pull should be cut off, and then not be refused:\n%s", got)
	}
}

func TestRegistryPullQPS(t *testing.T) {
	long(t)
	trial := run(t, `
cluster: {kubeletConfig: {serializeImagePulls: false, registryPullQPS: 1, registryBurst: 1}}
batches: [{name: web, pods: 4, image: {sharing: pod}}]
timeout: 20s`)
	wantWarning(t, trial, "pull QPS exceeded")
}

func TestRegistryAnswers429(t *testing.T) {
	long(t)
	trial := run(t, "batches: [{name: web, image: {}}]\nfaults: [{target: registry, error: 429, for: 10s}]")
	wantAtLeast(t, "the pull", readyTimes(t, trial, "web")[0], 10)
	wantWarning(t, trial, "429 Too Many Requests")
}

// The kubelet waits a second for a pull secret, and then pulls without it. The
// limiter here holds the secret's LIST behind those of another pod's secrets.
func TestAPullSecretThatTheCacheHasNotGot(t *testing.T) {
	long(t)
	trial := run(t, `
cluster: {kubernetes: 1.25.3}
batches:
  - {name: hog, secrets: {count: 80}}
  - {name: web, after: 3s, image: {}, pullSecrets: {count: 1}}`)
	readyTimes(t, trial, "web")
	wantWarning(t, trial, "401 Unauthorized")
}

func TestDriverCalls(t *testing.T) {
	long(t)
	for name, c := range map[string]struct{ fault, warning string }{
		"failing stage":   {"match: {call: NodeStageVolume}, error: the disk is busy, for: 8s", "the disk is busy"},
		"failing publish": {"error: the disk is busy, for: 8s", "the disk is busy"},
		"failing attach":  {"match: {call: ControllerPublishVolume}, error: no slot is free, for: 8s", "no slot is free"},
		"late driver":     {"match: {call: Register}, delay: 8s", "not found in the list of registered CSI drivers"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			trial := run(t, "batches: [{name: db, pvcs: {count: 1, driver: csi}}]\nfaults: [{target: csi, "+c.fault+"}]")
			wantAtLeast(t, "the mount", readyTimes(t, trial, "db")[0], 7)
			wantWarning(t, trial, c.warning)
		})
	}
}

func TestSlowTeardown(t *testing.T) {
	long(t)
	for name, fault := range map[string]string{
		"unpublish":   "target: csi, match: {call: NodeUnpublishVolume}, delay: 8s",
		"DEL":         "target: cni, match: {call: DEL}, delay: 8s",
		"failing DEL": "target: cni, match: {call: DEL}, error: the agent is away, for: 20s",
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			trial := run(t, "batches: [{name: db, pvcs: {count: 1, driver: csi}, churn: {cycles: 1}}]\nfaults: [{"+fault+"}]")
			readyTimes(t, trial, "db")
			pod := trial.Pods[0]
			if pod.Deleted == nil {
				t.Fatalf("the first pod never went: %+v", pod)
			}
			wantAtLeast(t, "the deletion", *pod.Deleted-*pod.Terminating, 8)
		})
	}
}

// Plain secrets queue in the kubelet's limiter, and the driver's do not.
func TestInlineAgainstPlainSecrets(t *testing.T) {
	long(t)
	const limited = (110 - 10) / 5
	ready := func(mount string) float64 {
		return readyTimes(t, run(t, "cluster: {kubernetes: 1.25.3}\nbatches: [{name: web, secrets: {count: 110, mount: "+mount+"}}]"), "web")[0]
	}
	if plain, inline := ready("volume"), ready("csi"); plain < limited || inline >= limited {
		t.Errorf("plain secrets took %.1f s, and inline ones %.1f s", plain, inline)
	}
}

// The first pod on a volume walks it under either policy. The next does only under Always.
func TestFSGroupChangePolicy(t *testing.T) {
	// It is not parallel, as it keeps a CPU busy and compares times.
	clustertest.Long(t)
	walks := func(policy string) (first, next float64) {
		trial := run(t, `
batches:
  - name: db
    pvcs: {count: 1, driver: csi, files: 400000}
    churn: {cycles: 1}
    podTemplate: {spec: {securityContext: {fsGroup: 2000, fsGroupChangePolicy: `+policy+`}}}`)
		readyTimes(t, trial, "db")
		return *trial.Pods[0].Ready, *trial.Pods[1].Ready
	}
	first, spared := walks("OnRootMismatch")
	_, repeated := walks("Always")
	if spared >= min(first, repeated) {
		t.Errorf("under OnRootMismatch the first pod took %.1f s and the next %.1f s; under Always the next took %.1f s", first, spared, repeated)
	}
}

func TestFailingNetworkAndRuntime(t *testing.T) {
	long(t)
	for name, fault := range map[string]string{"cni": "target: cni", "runtime": "target: runtime, match: {call: RunPodSandbox}"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			trial := run(t, "batches: [{name: web}]\nfaults: [{"+fault+", error: no addresses left, for: 8s}]")
			wantAtLeast(t, "the sandbox", readyTimes(t, trial, "web")[0], 7)
			wantWarning(t, trial, "no addresses left")
		})
	}
}

func TestFailingWebhook(t *testing.T) {
	long(t)
	trial := run(t, "batches: [{name: bare}, {name: web, kind: Deployment}]\nfaults: [{target: webhook, error: 503, for: 8s}]")
	for _, batch := range []string{"bare", "web"} {
		readyTimes(t, trial, batch)
		pod := podsOf(t, trial, batch)[0]
		if pod.Due == nil {
			t.Fatalf("%s has no time at which it was due", pod.Name)
		}
		wantAtLeast(t, "admitting "+pod.Name, pod.Created-*pod.Due, 7)
	}
}
