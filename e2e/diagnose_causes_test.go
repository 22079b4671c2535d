//go:build cluster

package e2e

import (
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/podstall/podstall/reports/diagnose/finding"
)

// A provocation is a run, and what its diagnosis must say.
type provocation struct {
	name string
	// args are those of the run. Without any it runs testdata/causes/NAME.yaml.
	args []string
	// want lists causes. The first must come first; the others are true too, and may follow.
	want string
	// says is advice that only the component's real words lead to.
	says string
	// prepare returns more arguments, and what to do while the run lasts.
	prepare func(t *testing.T, dir string) ([]string, func(*process))
}

func provocations(file func(name string) string) []provocation {
	fault := func(kind string, more ...string) []string {
		return append([]string{file("operator"), "--set", "operator.fault.kind=" + kind}, more...)
	}
	return []provocation{
		{name: "healthy", args: fault("none")},
		{name: "throttling", args: []string{"secret-stall", "--kubernetes", "1.22.4"}, want: "kubelet-api-throttling"},
		{name: "relist", args: []string{"secret-stall", "--kubernetes", "1.21.2"}, want: "secret-cache-relist kubelet-api-throttling"},
		{name: "pvc-lookup-queue", want: "pvc-lookup-queue"},
		{name: "kubelet-cpu-bound", want: "kubelet-cpu-bound", says: "Its hottest function was"},
		{name: "node-authorizer-denial", want: "node-authorizer-denial", prepare: wrongIdentity},
		{name: "apiserver-slow", want: "apiserver-slow", prepare: blockedAudit},
		{name: "apiserver-shedding", want: "apiserver-slow"},

		{name: "admission-failed", want: "admission-failed", says: "no usable answer"},
		{name: "unschedulable", want: "unschedulable", says: "counts requests"},
		{name: "volume-provisioning-failed", want: "volume-provisioning-failed", says: "StorageClass that does not exist"},
		{name: "volume-attach-failed", want: "volume-attach-failed"},
		{name: "csi-driver-missing", want: "csi-driver-missing"},
		{name: "volume-mount-failed", want: "volume-mount-failed"},
		{name: "volume-no-space", want: "volume-no-space", says: "memory limit"},
		{name: "volume-ownership-slow", want: "volume-ownership-slow"},
		{name: "secrets-store-failed", want: "secrets-store-failed"},
		{name: "token-request-failed", want: "token-request-failed"},
		{name: "missing-object", want: "missing-object"},
		{name: "stale-not-found", want: "stale-not-found"},
		{name: "network-not-ready", want: "network-not-ready", prepare: lostNetwork},
		{name: "sandbox-failure", want: "sandbox-failure", says: "sysctls"},
		{name: "sandbox-no-address", want: "sandbox-failure", says: "no address to give"},
		{name: "runtime-unresponsive", want: "runtime-unresponsive"},
		{name: "runtime-sandbox-timeout", want: "runtime-unresponsive"},
		{name: "image-pull", want: "image-pull", says: "cannot reach the registry"},
		{name: "image-pull-limited", want: "image-pull", says: "limits how often"},
		{name: "image-pull-slow", want: "image-pull-slow"},
		{name: "container-config-error", want: "container-config-error", says: "forbids root"},
		{name: "container-crashing", want: "container-crashing"},
		{name: "probe-failing", want: "probe-failing"},
		{name: "readiness-gate-shut", want: "readiness-gate-shut"},
		{name: "status-update-failed", want: "status-update-failed"},
		{name: "stuck-terminating", want: "stuck-terminating", says: "cannot be unmounted"},

		{name: "hung", args: fault("hung-holder"), want: "operator-lock-held"},
		{name: "nested", args: fault("nested-retries"), want: "operator-lock-held"},
		{name: "leaked", args: fault("leaked-lock"), want: "operator-lock-leaked"},
		{name: "starved", args: fault("hung-holder", "--set", "operator.workers=1"), want: "operator-pool-starved"},
		{name: "mute", args: fault("mute-watch"), want: "operator-silent"},
	}
}

// TestEachCauseIsNamed leaves its run folders behind under -artifacts, for
// recording as quick tests in reports/diagnose.
func TestEachCauseIsNamed(t *testing.T) {
	if os.Getenv("PODSTALL_CAUSES") == "" {
		t.Skip("it starts a cluster for each cause; `make test-causes` runs it")
	}
	folder, err := filepath.Abs("testdata/causes")
	check(t, err)
	file := func(name string) string { return filepath.Join(folder, name+".yaml") }
	for _, tt := range provocations(file) {
		if tt.args == nil {
			tt.args = []string{file(tt.name)}
		}
		t.Run(tt.name, func(t *testing.T) {
			t.Parallel()
			w, out := newWorkspace(t), filepath.Join(t.ArtifactDir(), "run")
			args, meanwhile := slices.Concat([]string{"run", "--allow-host-access", "--out", out}, tt.args), func(*process) {}
			if tt.prepare != nil {
				// A cluster has a /tmp of its own.
				dir, err := os.MkdirTemp("/var/tmp", "podstall-test-")
				check(t, err)
				t.Cleanup(func() { check(t, os.RemoveAll(dir)) })
				var more []string
				more, meanwhile = tt.prepare(t, dir)
				args = append(args, more...)
			}
			run := w.start(args...)
			meanwhile(run)
			run.wantExit(0)

			d, want := w.diagnose(t, out), strings.Fields(tt.want)
			wrong := slices.ContainsFunc(d.Findings, func(f finding.Finding) bool { return !slices.Contains(want, string(f.Cause)) })
			if wrong || len(want) > 0 && (len(d.Findings) == 0 || string(d.Findings[0].Cause) != want[0]) {
				t.Fatalf("want %v, got:\n%s", want, shown(d))
			}
			if !strings.Contains(strings.Join(strings.Fields(shown(d)), " "), tt.says) {
				t.Errorf("want %q in:\n%s", tt.says, shown(d))
			}
		})
	}
}

// flagFile writes a file, and returns the arguments that name it to a component.
func flagFile(t *testing.T, dir, flag, text string) []string {
	path := filepath.Join(dir, flag)
	check(t, os.WriteFile(path, []byte(text), 0o600))
	return []string{"--set", "cluster." + flag + "=" + path}
}

func wrongIdentity(t *testing.T, dir string) ([]string, func(*process)) {
	const policy = `{"apiVersion":"abac.authorization.kubernetes.io/v1beta1","kind":"Policy",` +
		`"spec":{"group":"system:nodes","namespace":"*","apiGroup":"*","resource":"RESOURCE"}}` + "\n"
	return slices.Concat(
		flagFile(t, dir, "apiServerFlags.token-auth-file", "made-up,system:node:other,1,system:nodes\n"),
		flagFile(t, dir, "apiServerFlags.authorization-policy-file", strings.Replace(policy, "RESOURCE", "csinodes", 1)+strings.Replace(policy, "RESOURCE", "leases", 1)),
		flagFile(t, dir, "kubeletFlags.kubeconfig", `
apiVersion: v1
kind: Config
current-context: x
contexts: [{name: x, context: {cluster: x, user: x}}]
clusters: [{name: x, cluster: {server: "https://10.250.0.1", certificate-authority: /run/podstall/ca.crt}}]
users: [{name: x, user: {token: made-up}}]
`),
	), func(*process) {}
}

// blockedAudit stands in for a stalled disk with a full pipe, which it empties
// some time after the launch.
func blockedAudit(t *testing.T, dir string) ([]string, func(*process)) {
	path := filepath.Join(dir, "audit.log")
	check(t, syscall.Mkfifo(path, 0o600))
	pipe, err := os.OpenFile(path, os.O_RDWR, 0)
	check(t, err)
	t.Cleanup(func() { check(t, pipe.Close()) })
	check(t, pipe.SetWriteDeadline(time.Now().Add(time.Second)))
	if _, err := pipe.Write(make([]byte, 4<<20)); !os.IsTimeout(err) {
		t.Fatalf("the pipe did not fill: %v", err)
	}
	args := flagFile(t, dir, "apiServerFlags.audit-policy-file", `
apiVersion: audit.k8s.io/v1
kind: Policy
rules:
  - {level: Metadata, userGroups: ["system:nodes"], resources: [{resources: [secrets]}]}
`)
	return append(args, "--set", "cluster.apiServerFlags.audit-log-path="+path), func(run *process) {
		awaitLaunch(run)
		time.Sleep(15 * time.Second)
		go func() { _, _ = io.Copy(io.Discard, pipe) }() // It ends when the pipe is closed.
	}
}

// lostNetwork gives containerd a network's configuration, and takes it away after the launch.
func lostNetwork(t *testing.T, dir string) ([]string, func(*process)) {
	path := filepath.Join(dir, "pods.conflist")
	check(t, os.WriteFile(path, []byte(`{"cniVersion": "0.3.1", "name": "pods", "plugins": [
		{"type": "bridge", "isDefaultGateway": true, "ipam": {"type": "host-local", "subnet": "192.0.2.0/24"}}]}`), 0o600))
	config := `cluster.containerdConfig={plugins: {io.containerd.grpc.v1.cri: {cni: {conf_dir: ` + dir + `}}}}`
	return []string{"--set", config}, func(run *process) {
		awaitLaunch(run)
		check(t, os.Remove(path))
	}
}

func awaitLaunch(run *process) {
	run.await("the pods were launched", func() bool { return strings.Contains(run.stderr.String(), " started, ") })
}
