//go:build cluster

package trial

import (
	"io/fs"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/podstall/podstall/harness/internal/cluster"
	"github.com/podstall/podstall/harness/internal/clustertest"
	"github.com/podstall/podstall/harness/results"
)

// onReleases runs a trial of a scenario on the default release and, as a long test, on an old one.
func onReleases(t *testing.T, body string, check func(*testing.T, cluster.Cluster, results.Trial)) {
	for _, release := range []string{"1.34.3", "1.23.6"} {
		t.Run(release, func(t *testing.T) {
			if release != "1.34.3" {
				clustertest.Long(t)
			}
			t.Parallel()
			s := parse(t, strings.Replace(body, "RELEASE", release, 1))
			c := clustertest.Start(t, s)
			result := runOn(t, c, s)
			if result.Seconds > s.Timeout.Seconds() {
				t.Errorf("the trial stayed open for %.0f s", result.Seconds)
			}
			for _, p := range result.Pods {
				if p.Outcome != results.OutcomeReady {
					t.Logf("%s ended as %s: %s %s", p.Name, p.Outcome, p.Reason, p.Message)
				}
			}
			check(t, c, result)
		})
	}
}

func onlyPod(t *testing.T, result results.Trial, batch string) results.Pod {
	t.Helper()
	pods := slices.DeleteFunc(slices.Clone(result.Pods), func(p results.Pod) bool { return p.Batch != batch })
	if len(pods) != 1 || pods[0].Ready == nil {
		t.Fatalf("batch %s has the pods %+v, want one that was ready", batch, pods)
	}
	return pods[0]
}

// gracesOf replays the grace periods of a pod that is gone.
func gracesOf(t *testing.T, c cluster.Cluster, name string) (graces []int64) {
	t.Helper()
	core := clientOf(t, c).CoreV1()
	namespace, err := core.Namespaces().Get(t.Context(), "podstall", metav1.GetOptions{})
	if err != nil {
		t.Fatal(err)
	}
	changes, err := core.Pods(namespace.Name).Watch(t.Context(), metav1.ListOptions{
		FieldSelector: "metadata.name=" + name, ResourceVersion: namespace.ResourceVersion, TimeoutSeconds: new(int64(2)),
	})
	if err != nil {
		t.Fatal(err)
	}
	for change := range changes.ResultChan() {
		if pod, ok := change.Object.(*corev1.Pod); ok && pod.DeletionGracePeriodSeconds != nil {
			graces = append(graces, *pod.DeletionGracePeriodSeconds)
		}
	}
	return graces
}

func TestActionsOnPodsAndObjects(t *testing.T) {
	t.Parallel()
	onReleases(t, `
timeout: 2m
cluster: {kubernetes: RELEASE, csiRepublish: true, kubeletConfig: {syncFrequency: 3s, kubeAPIQPS: 50}}
batches:
  - {name: slow, programs: {main: {stopAfter: 3s, preStop: 2s, postStart: 1s}}}
  - name: deaf
    programs: {main: {stopAfter: never}}
    podTemplate: {spec: {terminationGracePeriodSeconds: 12, shareProcessNamespace: true}}
  - {name: forced, programs: {main: {stopAfter: never}}, podTemplate: {spec: {terminationGracePeriodSeconds: 600}}}
  - {name: file, kind: StaticPod}
  - {name: picky, podTemplate: {spec: {nodeSelector: {pool: fast}, initContainers: [{name: setup}]}}, programs: {setup: {}}}
  - name: data
    secrets: {count: 1, mount: csi, also: [{count: 1, content: empty, optional: true}]}
    configMaps: {count: 1, content: binary, keys: 20, mount: projected}
steps:
  - {when: {batch: slow, event: ready}, do: evict-pods, batch: slow, times: 2, every: 1s}
  - {when: {batch: deaf, event: ready}, at: 1s, do: delete-pods, batch: deaf}
  - {when: {batch: deaf, event: deleting}, at: 3s, do: evict-pods, batch: deaf, grace: 1s}
  - {afterReady: forced, do: delete-pods, batch: forced}
  - {afterReady: forced, at: 1s, do: delete-pods, batch: forced, force: true}
  - {afterReady: forced, at: 2s, do: delete-pods, batch: forced}
  - {when: {batch: forced, event: exited, container: main}, do: wait}
  - {when: {batch: picky, event: deleting}, do: wait}
  - {when: {batch: file, event: started, container: main}, do: delete-pods, batch: file}
  - {at: 2s, do: label-node, labels: {pool: fast, old: x}}
  - {when: {batch: picky, event: exited, container: setup}, do: label-node, labels: {old: null}}
  - {afterReady: data, do: update-objects, batch: data, of: secrets}
  - {afterReady: data, do: update-objects, batch: data, of: configMaps}
`, func(t *testing.T, c cluster.Cluster, result results.Trial) {
		for batch, least := range map[string]float64{"slow": 4.5, "deaf": 3, "forced": 0.5, "file": 0} {
			if p := onlyPod(t, result, batch); p.Deleted == nil || *p.Deleted-*p.Terminating < least {
				t.Errorf("%s went too soon or not at all: %+v", batch, p)
			}
		}
		// A kubelet that is stopping a container already keeps to the first grace period.
		if got := gracesOf(t, c, "deaf-0"); !slices.Contains(got, 12) || !slices.Contains(got, 1) {
			t.Errorf("deaf had the grace periods %v, want 12 and then 1", got)
		}
		want := []results.Omission{
			{Kind: results.StepNotRun, Index: 6}, {Kind: results.StepNotRun, Index: 7}, {Kind: results.StepFoundNothing, Index: 5},
		}
		if !slices.Equal(result.Omissions, want) {
			t.Errorf("the omissions are %+v, want %+v", result.Omissions, want)
		}
		node, err := clientOf(t, c).CoreV1().Nodes().Get(t.Context(), "node-1", metav1.GetOptions{})
		if p := onlyPod(t, result, "picky"); err != nil || node.Labels["old"] != "" || p.Created+*p.Scheduled < 2 {
			t.Errorf("the node has the labels %v (%v), and picky is %+v", node.Labels, err, p)
		}
		if len(result.Changes) != 3 {
			t.Errorf("got the changes %+v, want 3", result.Changes)
		}
		for _, change := range result.Changes {
			if len(change.Deliveries) != 1 || change.Deliveries[0].After == nil {
				t.Errorf("%s did not reach its pod: %+v", change.Name, change.Deliveries)
			}
		}
	})
}

func TestFaultsKeepToTheirBatch(t *testing.T) {
	t.Parallel()
	onReleases(t, `
timeout: 2m
cluster: {kubernetes: RELEASE, kubeletConfig: {serializeImagePulls: false}}
batches:
  - {name: c1, image: {}, secrets: {count: 1, also: [{count: 1, mount: csi}]}, pvcs: {count: 1, driver: csi}}
  - {name: c10, image: {}, secrets: {count: 1, also: [{count: 1, mount: csi}]}, pvcs: {count: 1, driver: csi}}
  - {name: c1-x, kind: Deployment, image: {}, secrets: {count: 1, sharing: batch}}
steps:
  - {afterReady: c1, at: 1s, do: delete-pods, batch: c1}
faults:
  - {target: runtime, match: {batch: c1, call: StartContainer}, delay: 2s}
  - {target: runtime, match: {batch: c1, call: StopPodSandbox}, delay: 10ms}
  - {target: runtime, match: {batch: c1, call: PullImage}, delay: 10ms}
  - {target: csi, match: {batch: c1, call: NodeStageVolume}, delay: 10ms}
  - {target: csi, match: {batch: c1, call: NodeUnpublishVolume}, delay: 10ms}
  - {target: cni, match: {batch: c1-x}, delay: 10ms}
  - {target: registry, match: {batch: c1}, bandwidth: 10Mi}
  - {target: webhook, match: {batch: c1-x}, delay: 10ms}
  - {target: api, match: {batch: c1, resource: secrets}, delay: 10ms}
  - {target: runtime, match: {batch: c1, call: StopContainer}, delay: 3s, when: {batch: c1, event: ready}, for: 10m}
  # No call is both in the time and of the batch of these.
  - {target: runtime, match: {batch: c1, call: CreateContainer}, error: broken, when: {batch: c1, event: deleting}, for: 1s}
  - {target: runtime, match: {call: CreateContainer}, error: broken, when: {batch: c10, event: deleting}}
  - {target: cni, match: {batch: c1-x, call: DEL}, error: broken}
  - {target: registry, match: {batch: c1}, error: 500, when: {batch: c1, event: started}, at: 1h}
  - {target: runtime, match: {batch: c10, call: StopContainer}, error: broken}
  - {target: csi, match: {batch: c10, call: NodeUnpublishVolume}, error: broken}
`, func(t *testing.T, _ cluster.Cluster, result results.Trial) {
		var unmet []int
		for _, o := range result.Omissions {
			unmet = append(unmet, o.Index)
		}
		if want := []int{10, 11, 12, 13, 14, 15}; !slices.Equal(unmet, want) {
			t.Errorf("the faults %v applied to no call, want %v", unmet, want)
		}
		p := onlyPod(t, result, "c1")
		if *p.Started < 2 || p.Deleted == nil || *p.Deleted-*p.Terminating < 3 {
			t.Errorf("c1 was not held up: %+v", p)
		}
		onlyPod(t, result, "c10")
		onlyPod(t, result, "c1-x")
		w := result.Faults
		if len(w) != 14 || w[0].From != 0 || w[9].From < p.Created+*p.Ready || w[9].To != nil || w[10].To == nil {
			t.Errorf("the faults' windows are %+v", w)
		}
	})
}

func TestReboot(t *testing.T) {
	t.Parallel()
	onReleases(t, `
timeout: 3m
cluster: {kubernetes: RELEASE, kubeletConfig: {kubeAPIQPS: 50}}
batches:
  - {name: web, secrets: {count: 1, mount: subPath, also: [{count: 1, mount: csi}]}, pvcs: {count: 1, driver: csi}}
  - {name: once, podTemplate: {spec: {restartPolicy: Never}}}
  - {name: forced}
  - {name: file, kind: StaticPod}
  - {name: pulling, afterReady: web, image: {size: 4Mi}}
steps:
  - {afterReady: web, at: 4s, do: restart-kubelet, down: 2s}
  - {afterReady: web, at: 4.5s, do: delete-pods, batch: forced, force: true}
  - {afterReady: web, at: 5s, do: reboot-node, down: 1s}
  - {afterReady: web, at: 6s, do: restart-containerd}
faults:
  - {target: registry, bandwidth: 100Ki, when: {batch: web, event: ready}, for: 6s}
  - {target: runtime, match: {batch: web, call: StartContainer}, delay: 10ms}
  - {target: cni, delay: 10ms}
`, func(t *testing.T, c cluster.Cluster, result results.Trial) {
		for _, batch := range []string{"web", "file"} {
			if p := onlyPod(t, result, batch); *p.Restarts != 1 || p.LostReady != nil {
				t.Errorf("%s did not come back with one restart: %d, %+v", batch, *p.Restarts, p)
			}
		}
		onlyPod(t, result, "pulling")
		reboots := slices.DeleteFunc(result.Outages, func(o results.Outage) bool { return !o.Reboot || o.To == nil })
		if len(reboots) != 2 {
			t.Errorf("the reboot's outages are %+v, want the kubelet's and containerd's", reboots)
		}
		files, err := c.(cluster.NodeFiles).Files("node-1")
		if err != nil {
			t.Fatal(err)
		}
		id, _ := fs.ReadFile(files, "run/boot_id")
		node, err := clientOf(t, c).CoreV1().Nodes().Get(t.Context(), "node-1", metav1.GetOptions{})
		if err != nil || node.Status.NodeInfo.BootID+"\n" != string(id) {
			t.Errorf("the node reports the boot ID %q (%v), want %q", node.Status.NodeInfo.BootID, err, id)
		}
		// One secret is the kubelet's to mount again, and one the driver's.
		const volumes = "var/lib/kubelet/pods/*/volumes/kubernetes.io~"
		own, _ := fs.Glob(files, volumes+"secret/*/data")
		inline, _ := fs.Glob(files, volumes+"csi/*/mount/data")
		if len(own) != 1 || len(inline) != 1 {
			t.Errorf("the secrets on the node are %q and %q", own, inline)
		}
	})
}

func TestDriverReturnsAfterARebootWithoutAnAPIServer(t *testing.T) {
	clustertest.Long(t)
	t.Parallel()
	s := parse(t, `
timeout: 2m
batches: [{name: late, after: 15s, pvcs: {count: 1, driver: csi}}]
steps: [{do: restart-apiserver, kill: true, down: 10s}, {at: 1s, do: reboot-node}]
`)
	onlyPod(t, runOn(t, clustertest.Start(t, s), s), "late")
}
