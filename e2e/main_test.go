//go:build cluster

// Package e2e tests the podstall command on real clusters, as its users run it.
package e2e

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/podstall/podstall/harness"
	"github.com/podstall/podstall/harness/results"
)

func TestMain(m *testing.M) {
	harness.Init()
	if _, err := os.Stat(binary()); err != nil {
		fmt.Fprintln(os.Stderr, "these tests run bin/podstall; use `make test`, or `make build` first:", err)
		os.Exit(1)
	}
	os.Exit(m.Run())
}

func binary() string {
	path, _ := filepath.Abs("../bin/podstall") // TestMain finds out if this fails.
	return path
}

// long marks a test that is too long for `make test`, and can run beside others.
func long(t *testing.T) {
	t.Helper()
	longAlone(t)
	t.Parallel()
}

// longAlone is long for a test that needs the process or the machine to itself.
func longAlone(t testing.TB) {
	t.Helper()
	if os.Getenv("PODSTALL_LONG") == "" {
		t.Skip("a long test; `make test-long` runs it")
	}
}

// A workspace is an empty folder to run podstall in, with a scratch folder of
// its own, so that a test sees its own leftovers and no others.
type workspace struct {
	t            testing.TB
	dir, scratch string
	env          []string
}

func newWorkspace(t testing.TB) *workspace {
	w := &workspace{t: t, dir: t.TempDir(), scratch: t.TempDir()}
	w.env = append(os.Environ(), "PODSTALL_SCRATCH="+w.scratch)
	t.Cleanup(func() { w.run("clean", "--kept").wantExit(0) })
	return w
}

func (w *workspace) path(name string) string { return filepath.Join(w.dir, name) }

func (w *workspace) write(name, text string) {
	w.t.Helper()
	check(w.t, os.WriteFile(w.path(name), []byte(text), 0o644))
}

// scenario writes s.yaml, from all but its first two fields.
func (w *workspace) scenario(body string) {
	w.write("s.yaml", "apiVersion: podstall/v1\nname: e2e\n"+body)
}

func (w *workspace) load(folder string) *results.Run {
	w.t.Helper()
	run, err := results.Load(w.path(folder))
	check(w.t, err)
	return run
}

// A process is a run of podstall.
type process struct {
	t              testing.TB
	cmd            *exec.Cmd
	stdout, stderr buffer
	ended          chan struct{}
}

func (w *workspace) start(args ...string) *process {
	w.t.Helper()
	return w.startCommand(exec.Command(binary(), args...))
}

func (w *workspace) startCommand(cmd *exec.Cmd) *process {
	w.t.Helper()
	p := &process{t: w.t, cmd: cmd, ended: make(chan struct{})}
	cmd.Dir, cmd.Env, cmd.Stdout, cmd.Stderr = w.dir, w.env, &p.stdout, &p.stderr
	check(w.t, cmd.Start())
	go func() {
		_ = cmd.Wait() // wantExit looks at the code.
		close(p.ended)
	}()
	context.AfterFunc(w.t.Context(), func() {
		// Clean-ups run once the context has ended, and must not be cut short.
		if cmd.Args[1] != "clean" {
			_ = cmd.Process.Kill() // It has usually ended.
		}
	})
	return p
}

func (w *workspace) run(args ...string) *process {
	w.t.Helper()
	p := w.start(args...)
	<-p.ended
	return p
}

func (p *process) wantExit(code int) *process {
	p.t.Helper()
	<-p.ended
	if got := p.cmd.ProcessState.ExitCode(); got != code {
		p.t.Fatalf("%s: exit %d, want %d\n%s%s", p.cmd, got, code, &p.stdout, &p.stderr)
	}
	return p
}

func (p *process) wantStderr(text string) *process {
	p.t.Helper()
	if !strings.Contains(p.stderr.String(), text) {
		p.t.Fatalf("%s: want %q in:\n%s", p.cmd, text, &p.stderr)
	}
	return p
}

// await polls until the condition holds, and fails if podstall ends first.
func (p *process) await(what string, condition func() bool) {
	p.t.Helper()
	for deadline := time.After(5 * time.Minute); !condition(); {
		select {
		case <-p.ended:
			p.t.Fatalf("podstall ended before %s:\n%s", what, &p.stderr)
		case <-deadline:
			p.t.Fatalf("gave up waiting for %s:\n%s", what, &p.stderr)
		case <-time.After(100 * time.Millisecond):
		}
	}
}

type buffer struct {
	mu   sync.Mutex
	data bytes.Buffer
}

func (b *buffer) Write(p []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.data.Write(p)
}

func (b *buffer) String() string {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.data.String()
}

func check(t testing.TB, errs ...error) {
	t.Helper()
	if err := errors.Join(errs...); err != nil {
		t.Fatal(err)
	}
}

// wantAllReady fails unless the trial is valid, with that many pods, all ready.
func wantAllReady(t *testing.T, trial results.Trial, pods int) {
	t.Helper()
	if !trial.Valid || len(trial.Pods) != pods {
		t.Fatalf("%s: valid %t (%s) with %d pods, want %d", trial.Variant, trial.Valid, trial.InvalidReason, len(trial.Pods), pods)
	}
	for _, pod := range trial.Pods {
		if pod.Outcome != results.OutcomeReady || *pod.Started <= 0 {
			t.Errorf("%s: pod %s ended as %s: %s", trial.Variant, pod.Name, pod.Outcome, pod.Message)
		}
	}
}
