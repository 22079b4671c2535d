//go:build cluster

package e2e

import (
	"context"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"sigs.k8s.io/e2e-framework/pkg/env"
	"sigs.k8s.io/e2e-framework/pkg/envconf"
	"sigs.k8s.io/e2e-framework/pkg/features"
)

// stuck runs one pod and waits long for another that can never start.
const stuck = `
batches:
  - {name: fine, pods: 1, secrets: {count: 3}, pvcs: {count: 1}}
  - {name: stuck, pods: 1, podTemplate: {spec: {nodeSelector: {no: such-node}}}}
trials: 1
timeout: 10m
`

// step adapts a check that needs no client to e2e-framework.
func step(do func(t *testing.T)) features.Func {
	return func(ctx context.Context, t *testing.T, _ *envconf.Config) context.Context {
		do(t)
		return ctx
	}
}

// It is not parallel, as other tests change the host's mount table.
func TestHostIsUnchangedAfterKill(t *testing.T) {
	w := newWorkspace(t)
	w.scenario(stuck)
	before := hostState(t)
	podstall := w.start("run", "s.yaml", "--out", "out")
	cluster := w.awaitProgram(podstall, "sleep")
	unchanged := step(func(t *testing.T) {
		if diff := cmp.Diff(before, hostState(t)); diff != "" {
			t.Errorf("the host changed:\n%s", diff)
		}
	})

	env.New().Test(t, features.New("kill -9").
		Assess("the host is unchanged while pods run", unchanged).
		Assess("clean spares a running cluster", step(func(t *testing.T) {
			w.run("clean").wantExit(0)
			if len(members(t, cluster)["kubelet"]) != 1 {
				t.Error("the kubelet is gone")
			}
		})).
		Assess("no process outlives podstall", step(func(t *testing.T) {
			check(t, podstall.cmd.Process.Kill())
			for deadline := time.Now().Add(time.Minute); len(members(t, cluster)) > 0; time.Sleep(100 * time.Millisecond) {
				if time.Now().After(deadline) {
					t.Fatalf("processes remain: %v", members(t, cluster))
				}
			}
		})).
		Assess("the host is unchanged afterwards", unchanged).
		Assess("no part of the trial is in the results", step(func(t *testing.T) {
			if trials := w.load("out").Trials; len(trials) > 0 {
				t.Errorf("got %d trials", len(trials))
			}
		})).
		Assess("clean removes the rest, and only that", step(func(t *testing.T) {
			if len(cgroupsOf(t, cluster)) == 0 {
				t.Fatal("found no cgroup to clean")
			}
			stranger := filepath.Join(w.scratch, "podstall-cluster-notes")
			check(t, os.Mkdir(stranger, 0o755), os.WriteFile(filepath.Join(stranger, "mine"), nil, 0o644))
			w.run("clean").wantExit(0)
			check(t, os.Remove(filepath.Join(stranger, "mine")), os.Remove(stranger))
			w.wantGone(cluster)
		})).Feature())
}

func TestWithoutRootItSaysWhatIsNeeded(t *testing.T) {
	t.Parallel()
	// Nobody must be able to reach the program, wherever the checkout is.
	dir, err := os.MkdirTemp("", "podstall-e2e")
	check(t, err)
	defer func() { check(t, os.RemoveAll(dir)) }()
	program, err := os.ReadFile(binary())
	check(t, err, os.Chmod(dir, 0o777), os.WriteFile(filepath.Join(dir, "podstall"), program, 0o755))

	w := &workspace{t: t, dir: dir, env: append(os.Environ(), "HOME="+dir, "PODSTALL_CACHE="+dir)}
	cmd := exec.Command(filepath.Join(dir, "podstall"), "run", "quickstart", "--provider", "local")
	cmd.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: nobody, Gid: nobody}}
	w.startCommand(cmd).wantExit(2).wantStderr("needs root").wantStderr("sudo")
}

const nobody = 65534

// wantOwner fails unless all in and of a folder belongs to the user.
func wantOwner(t *testing.T, dir string, uid uint32) {
	t.Helper()
	check(t, filepath.Walk(dir, func(path string, info fs.FileInfo, err error) error {
		if err == nil && info.Sys().(*syscall.Stat_t).Uid != uid {
			t.Errorf("%s does not belong to user %d", strings.TrimPrefix(path, dir), uid)
		}
		return err
	}))
}
