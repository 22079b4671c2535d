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

	"github.com/podstall/podstall/reports/diagnose"
)

// TestEachCauseIsNamed leaves its run folders behind under -artifacts, for
// recording as quick tests in reports/diagnose.
func TestEachCauseIsNamed(t *testing.T) {
	long(t)
	file := func(name string) string {
		path, err := filepath.Abs("testdata/causes/" + name + ".yaml")
		check(t, err)
		return path
	}
	fault := func(kind string, more ...string) []string {
		return append([]string{file("operator"), "--set", "operator.fault.kind=" + kind}, more...)
	}
	for _, tt := range []struct {
		name string
		args []string
		// The first cause must come first. The others are true too, and may follow.
		want []diagnose.Cause
		// prepare returns more arguments, and what to do while the run lasts.
		prepare func(t *testing.T, dir string) ([]string, func(*process))
	}{
		{"healthy", fault("none"), nil, nil},
		{"throttling", []string{"secret-stall", "--kubernetes", "1.22.4"}, []diagnose.Cause{diagnose.KubeletAPIThrottling}, nil},
		{"relist", []string{"secret-stall", "--kubernetes", "1.21.2"}, []diagnose.Cause{diagnose.SecretCacheRelist, diagnose.KubeletAPIThrottling}, nil},
		{"claims", []string{file("pvc-lookup-queue")}, []diagnose.Cause{diagnose.PVCLookupQueue}, nil},
		{"cpu", []string{file("kubelet-cpu-bound")}, []diagnose.Cause{diagnose.KubeletCPUBound}, nil},
		{"missing", []string{file("missing-object")}, []diagnose.Cause{diagnose.MissingObject}, nil},
		{"denial", []string{file("node-authorizer-denial")}, []diagnose.Cause{diagnose.NodeAuthorizerDenial}, wrongIdentity},
		{"slow-server", []string{file("apiserver-slow")}, []diagnose.Cause{diagnose.APIServerSlow}, blockedAudit},
		{"shedding-server", []string{file("apiserver-shedding")}, []diagnose.Cause{diagnose.APIServerSlow}, nil},
		{"unschedulable", []string{file("unschedulable")}, []diagnose.Cause{diagnose.Unschedulable}, nil},
		{"image", []string{file("image-pull")}, []diagnose.Cause{diagnose.ImagePull}, nil},
		{"sandbox", []string{file("sandbox-failure")}, []diagnose.Cause{diagnose.SandboxFailure}, nil},
		{"hung", fault("hung-holder"), []diagnose.Cause{diagnose.OperatorLockHeld}, nil},
		{"nested", fault("nested-retries"), []diagnose.Cause{diagnose.OperatorLockHeld}, nil},
		{"leaked", fault("leaked-lock"), []diagnose.Cause{diagnose.OperatorLockLeaked}, nil},
		{"starved", fault("hung-holder", "--set", "operator.workers=1"), []diagnose.Cause{diagnose.OperatorPoolStarved}, nil},
		{"mute", fault("mute-watch"), []diagnose.Cause{diagnose.OperatorSilent}, nil},
	} {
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

			d := w.diagnose(t, out)
			wrong := slices.ContainsFunc(d.Findings, func(f diagnose.Finding) bool { return !slices.Contains(tt.want, f.Cause) })
			if wrong || len(tt.want) > 0 && (len(d.Findings) == 0 || d.Findings[0].Cause != tt.want[0]) {
				t.Errorf("want %v, got:\n%s", tt.want, shown(d))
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
		run.await("the pods were launched", func() bool { return strings.Contains(run.stderr.String(), " started, ") })
		time.Sleep(15 * time.Second)
		go func() { _, _ = io.Copy(io.Discard, pipe) }() // It ends when the pipe is closed.
	}
}
