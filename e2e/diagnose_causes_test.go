//go:build cluster

package e2e

import (
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/podstall/podstall/harness/results"
	"github.com/podstall/podstall/reports/diagnose/finding"
	"github.com/podstall/podstall/reports/diagnose/rules/starters"
	"github.com/podstall/podstall/reports/diagnose/starter"
)

// A provocation is a run, and what its diagnosis must say.
type provocation struct {
	// name is that of a file in testdata/provoked, unless there are args.
	name string
	args []string
	// want is the first cause, or "" for no finding.
	want finding.Cause
	// says is advice that only the component's real words lead to.
	says string
	// prepare returns more arguments, and what to do while the run lasts.
	prepare func(t *testing.T, dir string) ([]string, func(*process))
}

// provocations are further ways to a cause. They are no starters, as most need the host's help.
func provocations() []provocation {
	faulty := func(cause string, sets ...string) []string {
		args := []string{starter.Prefix + cause, "--set", "variants=null"}
		for _, set := range sets {
			args = append(args, "--set", set)
		}
		return args
	}
	return []provocation{
		{name: "node-authorizer-denial", want: "node-authorizer-denial", prepare: wrongIdentity},
		{name: "apiserver-slow", want: "apiserver-slow", prepare: blockedAudit},
		{name: "apiserver-shedding", want: "apiserver-slow"},
		{name: "network-not-ready", want: "network-not-ready", prepare: lostNetwork},
		{name: "sandbox-failure", want: "sandbox-failure", says: "sysctls"},
		{name: "image-pull", want: "image-pull", says: "cannot reach the registry"},
		{name: "image-pull-limited", args: faulty("image-pull", "faults.0.error=429"),
			want: "image-pull", says: "limits how often"},
		{name: "runtime-sandbox-timeout", args: faulty("runtime-unresponsive", "faults.0.match.call=RunPodSandbox"),
			want: "runtime-unresponsive"},
		{name: "healthy", args: faulty("operator-lock-leaked", "operator.fault.kind=none")},
		{name: "nested-retries", args: faulty("operator-lock-leaked", "operator.fault.kind=nested-retries"),
			want: "operator-lock-held"},
	}
}

// starterAdvice is the says of some starters.
var starterAdvice = map[string]string{
	"admission-failed":           "no usable answer",
	"container-config-error":     "forbids root",
	"kubelet-cpu-bound":          "Its hottest function was",
	"sandbox-failure":            "no address to give",
	"stuck-terminating":          "cannot be unmounted",
	"unschedulable":              "counts requests",
	"volume-no-space":            "memory limit",
	"volume-provisioning-failed": "StorageClass that does not exist",
}

// TestEachCauseIsNamed leaves its run folders behind under -artifacts, for
// recording as quick tests in reports/diagnose.
func TestEachCauseIsNamed(t *testing.T) {
	if os.Getenv("PODSTALL_CAUSES") == "" {
		t.Skip("it starts a cluster for each cause; `make test-causes` runs it")
	}
	files, err := fs.Glob(starters.Files, "*.yaml")
	check(t, err)
	for _, file := range files {
		cause := strings.TrimSuffix(file, ".yaml")
		t.Run("starter-"+cause, func(t *testing.T) {
			tt := provocation{args: []string{starter.Prefix + cause}, want: finding.Cause(cause), says: starterAdvice[cause]}
			if cause == "kubelet-cpu-bound" {
				// A fast machine is done before podstall would profile a stall by itself.
				tt.args = append(tt.args, "--profile")
			}
			showed := map[bool]int{}
			for _, trial := range tt.run(t).Trials {
				if trial.Reproduced == nil {
					t.Fatalf("%s cannot tell whether it showed the symptom", trial.Variant)
				}
				showed[*trial.Reproduced]++
			}
			if showed[true] != 1 || showed[false] == 0 {
				t.Errorf("%d variants showed the symptom, and %d did not; want one, and no control", showed[true], showed[false])
			}
		})
	}
	for _, tt := range provocations() {
		if tt.args == nil {
			file, err := filepath.Abs(filepath.Join("testdata/provoked", tt.name+".yaml"))
			check(t, err)
			tt.args = []string{file}
		}
		t.Run(tt.name, func(t *testing.T) { tt.run(t) })
	}
}

func (tt provocation) run(t *testing.T) *results.Run {
	t.Parallel()
	w, out := newWorkspace(t), filepath.Join(t.ArtifactDir(), "run")
	args := slices.Concat([]string{"run", "--allow-host-access", "--trials", "1", "--out", out}, tt.args)
	meanwhile := func(*process) {}
	if tt.prepare != nil {
		// A cluster has a /tmp of its own.
		dir, err := os.MkdirTemp("/var/tmp", "podstall-test-")
		check(t, err)
		t.Cleanup(func() { check(t, os.RemoveAll(dir)) })
		var more []string
		more, meanwhile = tt.prepare(t, dir)
		args = append(args, more...)
	}
	podstall := w.start(args...)
	meanwhile(podstall)
	podstall.wantExit(0)

	d := w.diagnose(t, out)
	if tt.want != "" && (len(d.Findings) == 0 || d.Findings[0].Cause != tt.want) {
		t.Fatalf("want %s first, got:\n%s", tt.want, shown(d))
	}
	// A relist is also a wait in the limiter. No other run has a second cause.
	for _, f := range d.Findings {
		alsoTrue := tt.want == "secret-cache-relist" && f.Cause == "kubelet-api-throttling"
		if f.Variant == d.Findings[0].Variant && f.Cause != tt.want && !alsoTrue {
			t.Errorf("want only %s, got:\n%s", tt.want, shown(d))
		}
	}
	if !strings.Contains(strings.Join(strings.Fields(shown(d)), " "), tt.says) {
		t.Errorf("want %q in:\n%s", tt.says, shown(d))
	}
	run, err := results.Load(out)
	check(t, err)
	for _, trial := range run.Trials {
		blamed := func(f finding.Finding) bool { return f.Variant == trial.Variant && f.Cause == tt.want }
		control := len(run.Trials) > 1 && trial.Reproduced != nil && !*trial.Reproduced
		if control && slices.ContainsFunc(d.Findings, blamed) {
			t.Errorf("the control %s is diagnosed with %s too:\n%s", trial.Variant, tt.want, shown(d))
		}
	}
	return run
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
