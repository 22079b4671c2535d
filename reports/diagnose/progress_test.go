package diagnose

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/podstall/podstall/reports/diagnose/finding"

	"pgregory.net/rapid"
)

const (
	noSecret   = `MountVolume.SetUp failed for volume "v" : secret "db" not found`
	cacheLate  = `MountVolume.SetUp failed for volume "v" : failed to sync secret cache: timed out waiting for the condition`
	noHostPath = `MountVolume.SetUp failed for volume "h" : hostPath type check failed: /a is not a directory`
)

// events writes rows of `kubectl describe` from "TYPE REASON AGE|MESSAGE".
func events(rows ...string) string {
	return "Events:\n  " + strings.ReplaceAll(strings.Join(rows, "\n  "), "|", "  kubelet  ") + "\n"
}

func TestHealthNeedsEvidence(t *testing.T) {
	const ready = "web-0   1/1   Running   0   4m\n"
	for input, healthy := range map[string]bool{
		ready: true,
		events("Normal Started 2m|Started container a"):                                           false,
		quiet(100, time.Second):                                                                   false,
		ready + "web-1   0/1   ContainerCreating   0   3s":                                        false,
		"web-0   1/1   Running   19 (2m ago)   4h":                                                false,
		ready + "Error: the vault is shut":                                                        false,
		ready + "The other one is stuck.":                                                         false,
		"NAME   READY   UP-TO-DATE   AVAILABLE   AGE\nweb   0/1   0   0   13d":                    false,
		events("Normal Scheduled 20m|Successfully assigned a/web-0 to n"):                         false,
		events("Normal Started 9m|Started container a", "Normal Killing 2m|Stopping container a"): false,
		events("Warning Unhealthy 49m (x2 over 49m)|Readiness probe failed: connection refused"):  false,
	} {
		d := pasted(t, input)
		wantCauses(t, d)
		if d.Inconclusive == healthy || strings.Contains(text(d), "no lasting delay") != healthy {
			t.Errorf("%.200q: got %s", input, text(d))
		}
	}
}

func TestStories(t *testing.T) {
	for name, tt := range map[string]struct {
		input string
		want  []finding.Cause
		says  string
	}{
		"a warning that no rule knows":        {events("Warning Jammed 1m (x702 over 23h)|the flux capacitor is cold"), []finding.Cause{unknown}, "flux capacitor is cold"},
		"a recurring line that no rule knows": {quiet(50, 0) + klog(9, 10*time.Second, `"Flux capacitor is cold" pod="a/p"`), []finding.Cause{unknown}, "Flux capacitor"},
		"a wait for a node that has ended": {events(
			"Warning FailedScheduling 20m (x9 over 29m)|0/3 nodes are available: 3 Insufficient cpu.",
			"Normal Scheduled 19m|Successfully assigned a/p to n", "Warning FailedMount 1m (x9 over 19m)|"+noSecret,
		), []finding.Cause{missingObject}, "an earlier wait (unschedulable) has ended"},
		"a wait for a claim, of a pod that now has its node": {"web   0/1   ContainerCreating   0   17m\n$ k describe pod/web\n" + events(
			`Warning FailedScheduling 16m (x3 over 17m)|persistentvolumeclaim "data" not found`,
		), []finding.Cause{unknown}, "web waited"},
		"a last line that is cut before its reason": {
			cacheLate + "\n\n" + `MountVolume.SetUp failed for volume "w" (UniqueName: "kubernetes.io/secr`, []finding.Cause{unknown}, "failed to sync secret cache",
		},
		"a container's state by itself": {
			"    state:\n      waiting:\n        message: secret \"db\" not found\n        reason: CreateContainerConfigError\n", []finding.Cause{missingObject}, "secret db",
		},
		"containers' statuses by themselves": {
			"\"containerStatuses\": [\n  {\n    \"state\": {\"waiting\": {\"reason\": \"ContainerCreating\"}},\n", []finding.Cause{unknown}, "ContainerCreating",
		},
		"a brief wait long ago, and no start since": {events(
			"Warning FailedScheduling 17m (x5 over 18m)|pod has unbound immediate PersistentVolumeClaims", "Normal Scheduled 17m|Successfully assigned a/p to n",
		), nil, "an earlier wait (unschedulable) has ended"},
		"a crash that goes on long after a secret came": {events(
			`Warning Failed 34m (x21 over 38m)|Error: secret "db" not found`, "Warning BackOff 3m (x134 over 33m)|Back-off restarting failed container a",
		), []finding.Cause{"container-crashing", missingObject}, "secret db"},
		"a status that one pod's event explains": {
			"web-0   0/1   CreateContainerConfigError   0   64s\nweb-1   0/1   CreateContainerConfigError   0   64s\n\n" +
				`3s   Warning   Failed   pod/web-0   Error: secret "db" not found`, []finding.Cause{missingObject, "container-config-error"}, "secret db",
		},
		"a word that was only searched for": {"$ kubectl get pods | grep CrashLoopBackOff\n\n" + noSecret, []finding.Cause{missingObject}, "secret db"},
		"a long wait that has ended, and no other": {events(
			"Warning FailedMount 9m (x12 over 29m)|"+noSecret, "Normal Started 8m|Started container a",
		), []finding.Cause{missingObject}, "That wait has ended"},
		"a secret that came, and a volume that did not": {events(
			"Warning FailedMount 9m (x8 over 12m)|"+noSecret, "Warning FailedMount 2m (x9 over 12m)|"+noHostPath,
			"Warning FailedMount 1m|Unable to attach or mount volumes: unmounted volumes=[h], unattached volumes=[]: timed out waiting for the condition",
		), []finding.Cause{"volume-mount-failed"}, "hostPath"},
		"a claim's volume, which the pod knows by another name": {events(
			"Warning FailedMount 19m (x45 over 85m)|"+noHostPath,
			"Warning FailedMount 1m|Unable to attach or mount volumes: unmounted volumes=[data], unattached volumes=[data]: timed out waiting for the condition",
		), []finding.Cause{"volume-mount-failed"}, "Unable to attach"},
		"probes that fail as a pod is deleted": {"p   0/1   Terminating   0   9d\n\n" + events("Warning Unhealthy 1m (x90 over 15m)|Readiness probe failed: refused"), []finding.Cause{"stuck-terminating"}, "Terminating"},
		"probes that fail long after a pod was stopped": {events(
			"Normal Killing 15m|Stopping container a", "Warning Unhealthy 1m (x90 over 15m)|Readiness probe failed: refused",
		), []finding.Cause{"stuck-terminating"}, "is waiting"},
		"a description that ends before its events": {"Name: p\nNamespace: a\nStatus: Pending\nConditions:\n  PodScheduled   False\n", []finding.Cause{"unschedulable"}, "fits p"},
		"another pod's start": {"kubectl describe pod a\nWarning  FailedScheduling  4m  scheduler  0/3 nodes are available: 3 Insufficient cpu.\n\n" +
			"kubectl describe pod b\nStarted container main", []finding.Cause{"unschedulable"}, "Insufficient cpu"},
		"a mount that fails after a reboot": {events("Normal Started 59m|Started container a", "Warning FailedMount 38m|"+noHostPath), []finding.Cause{"volume-mount-failed"}, "had already started"},
		"a driver that came, and then failed": {events(
			`Warning FailedMount 5m|MountVolume.MountDevice failed for volume "h" : driver name d not found in the list of registered CSI drivers`,
			"Warning FailedMount 1m (x7 over 4m57s)|"+noHostPath,
		), []finding.Cause{"volume-mount-failed"}, "hostPath"},
		"a pull that has not ended":   {events("Normal Pulling 7m|Pulling image \"a:1\""), []finding.Cause{"image-pull-slow"}, "began 420 s ago"},
		"a timeout is no measurement": {events("Warning FailedMount 1m|Unable to attach or mount volumes: unmounted volumes=[a]: timed out"), []finding.Cause{unknown}, "a timeout of its own, 2m3s"},
		"the kubelet's tracker": {`I0311 14:00:00.000000 1 pod_startup_latency_tracker.go:104] "Observed pod startup duration" pod="a/p" podStartE2EDuration="3m24s" ` +
			`firstStartedPulling="2025-03-11 13:56:49.7 +0000 UTC m=+49.8" lastFinishedPulling="2025-03-11 13:59:13.7 +0000 UTC m=+193.8"`, []finding.Cause{"image-pull-slow"}, "took 144 s"},
		"one name in two namespaces":             {"a   web-0   0/1   ImagePullBackOff   0   4m\nb   web-0   0/1   ImagePullBackOff   0   9m\nc   web-0   1/1   Running   0   9m", []finding.Cause{"image-pull"}, "a/web-0 and b/web-0"},
		"an object in another namespace":         {"$ kubectl get secret -n b\ndb   Opaque   1   9d\n\na  1m  Warning  FailedMount  pod/p  " + noSecret, []finding.Cause{missingObject}, "secret db"},
		"an object that came after the last try": {"db   Opaque   1   20s\n\n" + events("Warning FailedMount 1m (x9 over 9m)|"+noSecret), []finding.Cause{missingObject}, "secret db"},
		"more lines than the tables hold":        {klog(50_000, 0, `secret "s#" not found`), nil, "50,000 messages"},
	} {
		t.Run(name, func(t *testing.T) {
			d := pasted(t, tt.input)
			wantCauses(t, d, tt.want...)
			wantText(t, d, tt.says)
		})
	}
}

func TestCountsAndTimesWhereverTheyStand(t *testing.T) {
	for _, row := range []string{
		"Warning  FailedMount  1m (x12 over 9m)  kubelet  %s",
		"| Warning | FailedMount | 1m (x12 over 9m) | kubelet | %s |",
		"a   1m (x12 over 9m)   Warning   FailedMount   Pod/p   %s",
		"9m  1m  12  {kubelet n}  Warning  FailedMount  %s",
		"1m  9m  12  p.17a0b1c2d3e4f5a6  Pod  Warning  FailedMount  kubelet, n  %s",
		"1m  Warning  FailedMount  pod/p  kubelet, n  %s  9m  12  p.17a0b1c2d3e4f5a6",
		"%s\tFailedMount\t12 times in the last 8 minutes",
		"Events: Normal Scheduled 9m scheduler Successfully assigned a/p to n Warning FailedMount 1m (x12 over 9m) kubelet %s",
	} {
		d := pasted(t, fmt.Sprintf(row, noSecret))
		wantCauses(t, d, missingObject)
		wantText(t, d, "at least 12 times, and went on for at least 480 s")
	}
}

func TestLogsHoweverExported(t *testing.T) {
	var entries []string
	for line := range strings.Lines(klog(8, 10*time.Second, `Couldn't get secret a/db: secret "db" not found`)) {
		entries = append(entries, fmt.Sprintf(`{"labels":{"a":[1]},"textPayload":%q}`, strings.TrimSpace(line)))
	}
	for _, input := range []string{strings.Join(entries, "\n"), "[" + strings.Join(entries, ",") + "]", "[\n  " + strings.Join(entries, ",\n  ") + "\n]"} {
		d := pasted(t, input)
		wantCauses(t, d, missingObject)
		wantText(t, d, "at least 8 times, and went on for at least 70 s")
	}
}

func TestWrappedAtAnyWidth(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		want := rapid.SampledFrom([]finding.Cause{missingObject, unknown}).Draw(t, "cause")
		line := rapid.SampledFrom([]string{"", "  Warning  FailedMount  1m (x12 over 9m)  kubelet  ", "E0311 14:00:00.000000     912 file.go:1] "}).Draw(t, "head")
		line += map[finding.Cause]string{missingObject: noSecret, unknown: cacheLate}[want]
		var wrapped strings.Builder
		for width := rapid.IntRange(64, 132).Draw(t, "width"); line != ""; line = line[min(width, len(line)):] {
			wrapped.WriteString(line[:min(width, len(line))] + "\n")
		}
		wantCauses(t, pasted(t, wrapped.String()), want)
	})
}

func TestLeadsNeedAMessageAndAVersion(t *testing.T) {
	for post, want := range map[string]bool{
		"We run 1.21.1, with 300 secrets.\n\n" + cacheLate:                             true,
		`Server Version: version.Info{GitVersion:"v1.21.2+k3s1"}` + "\n\n" + cacheLate: true,
		"We run 1.21.5.\n\n" + cacheLate:                                               false,
		"Client Version: v1.21.1\n\n" + cacheLate:                                      false,
		"Image: nginx:1.21.1\n\n" + cacheLate:                                          false,
		"We run 1.21.1.\n\n" + noSecret:                                                false,
	} {
		if d := pasted(t, post); strings.Contains(text(d), "secret-stall") != want {
			t.Errorf("%q: got\n%s", post, text(d))
		}
	}
}

func TestStreamingKubeletsAreNotThoughtThrottled(t *testing.T) {
	pod := "Name: p\nNamespace: a\nStatus: Pending\n"
	for i := range 900 {
		pod += fmt.Sprintf("SecretName: s%d\n", i)
	}
	pod += events("Warning FailedMount 1m (x9 over 2m)|" + cacheLate)
	for release, want := range map[string]finding.Cause{
		"Server Version: v1.34.3": throttling, "Server Version: v1.35.0": unknown,
		"Server Version: v1.34.3\nWatchListClient: true": unknown, "Server Version: v1.35.0\nWatchListClient: false": throttling,
	} {
		d := pasted(t, release+"\n\n"+pod)
		wantCauses(t, d, want)
		if strings.Contains(text(d), "kubeAPIQPS") != (want == throttling) {
			t.Errorf("%s: got\n%s", release, text(d))
		}
	}
	wantText(t, pasted(t, "Server Version: v1.34.3\n\n"+pod), "WatchListClient")
	if d := pasted(t, "Server Version: v1.21.2\n\n"+pod); strings.Contains(text(d), "WatchListClient") {
		t.Errorf("1.21 has no streaming lists:\n%s", text(d))
	}
}

func TestATeamsOwnRule(t *testing.T) {
	dir := t.TempDir()
	check(t, os.WriteFile(filepath.Join(dir, "vault-sealed.yaml"), []byte("\ufeffstage: volumes\r\nsummary: The vault of {pods} is sealed.\r\n"+
		"messages: [{match: [vault is sealed]}]\r\nremedies: [{do: Unseal it., limit: It takes three keys.}]\r\n"), 0o600))
	evidence, err := NewEvidence(dir)
	check(t, err)
	check(t, evidence.Read("events", strings.NewReader(`1m  Warning  FailedMount  pod/p  MountVolume.SetUp failed for volume "v" : vault is sealed`)))
	d, err := evidence.Diagnose()
	check(t, err)
	wantCauses(t, d, "vault-sealed")
	wantText(t, d, "The vault of p is sealed.", "Unseal it.")
}
