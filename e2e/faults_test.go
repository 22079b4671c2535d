//go:build cluster

package e2e

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/podstall/podstall/harness/results"
)

// killAndExpectInvalid kills a component a while after another program appears.
func killAndExpectInvalid(t *testing.T, component, after string, delay time.Duration) {
	if trial := signalAndExpectInvalid(t, syscall.SIGKILL, component, after, delay); trial.Crash != nil {
		t.Errorf("got the crash %+v, though the program was killed", trial.Crash)
	}
}

func signalAndExpectInvalid(t *testing.T, signal syscall.Signal, component, after string, delay time.Duration) results.Trial {
	w := newWorkspace(t)
	w.scenario(stuck)
	podstall := w.start("run", "s.yaml", "--out", "out")
	cluster := w.awaitProgram(podstall, after)
	time.Sleep(delay)
	check(t, syscall.Kill(members(t, cluster)[component][0], signal))
	killed := time.Now()

	var trial results.Trial
	if signal == syscall.SIGABRT {
		// A crash is never replaced by a repeat.
		podstall.wantExit(4)
		trial = w.load("out").Trials[0]
	} else {
		podstall.await("the first attempt", func() bool {
			_, err := os.Stat(w.path("out/attempts/round-001-variant-1-attempt-1"))
			return err == nil
		})
		check(t, podstall.cmd.Process.Signal(os.Interrupt))
		podstall.wantExit(130)
		trial = w.firstAttempt("out")
	}
	if took := time.Since(killed); took > 50*time.Second {
		t.Errorf("the run went on for %s, as if it waited for the dead cluster to answer", took)
	}
	if trial.Valid || !strings.Contains(trial.InvalidReason, component) {
		t.Errorf("valid %t, reason %q; want it to name %s", trial.Valid, trial.InvalidReason, component)
	}
	log, err := trial.Open(results.LogName("control-plane", "etcd"))
	check(t, err)
	check(t, log.Close())
	w.wantGone(cluster)
	return trial
}

func (w *workspace) firstAttempt(folder string) results.Trial {
	writer, err := results.Resume(w.path(folder))
	check(w.t, err)
	attempts, err := writer.Attempts(w.load(folder).Variants[0].Name, 1)
	check(w.t, errors.Join(err, writer.Close()))
	return attempts[0].Trial
}

func TestDeadKubeletMakesTheTrialInvalid(t *testing.T) {
	t.Parallel()
	killAndExpectInvalid(t, "kubelet", "sleep", 0)
}

func TestACrashIsKeptWithItsStack(t *testing.T) {
	t.Parallel()
	trial := signalAndExpectInvalid(t, syscall.SIGABRT, "kubelet", "sleep", 0)
	if c := trial.Crash; c == nil || c.Component != "kubelet" || !strings.Contains(c.Message, "SIGABRT") || len(c.Stack) == 0 {
		t.Errorf("got the crash %+v", c)
	}
}

func TestAFrozenComponentMakesTheTrialInvalid(t *testing.T) {
	t.Parallel()
	for _, component := range []string{"containerd", "kube-scheduler", "kubelet"} {
		t.Run(component, func(t *testing.T) {
			if component != "containerd" {
				longAlone(t)
			}
			t.Parallel()
			signalAndExpectInvalid(t, syscall.SIGSTOP, component, "sleep", 0)
		})
	}
}

func TestATrialWhoseClusterDiesIsRepeated(t *testing.T) {
	t.Parallel()
	w := newWorkspace(t)
	w.scenario("batches: [{name: a, pods: 1}]\ntrials: 1\n")
	podstall := w.start("run", "s.yaml", "--out", "out")
	cluster := w.awaitProgram(podstall, "kube-apiserver")
	check(t, syscall.Kill(members(t, cluster)["etcd"][0], syscall.SIGKILL))
	podstall.wantExit(0).wantStderr("is repeated")
	trial, first := w.load("out").Trials[0], w.firstAttempt("out")
	wantAllReady(t, trial, 1)
	reason, notes := first.InvalidReason, strings.Join(trial.Notes, "\n")
	if !strings.Contains(reason, "etcd") || !strings.Contains(notes, reason) {
		t.Errorf("the first attempt was invalid because of %q, and the trial's notes are %q", reason, notes)
	}
	w.wantGone(cluster)
}

func TestDeathsAtRandomMoments(t *testing.T) {
	long(t)
	t.Run("etcd once pods run", func(t *testing.T) {
		t.Parallel()
		killAndExpectInvalid(t, "etcd", "sleep", 0)
	})
	random := rand.New(rand.NewPCG(1, 2))
	for _, component := range []string{"etcd", "kube-apiserver", "kube-controller-manager", "kube-scheduler", "containerd", "kubelet"} {
		delay := time.Duration(random.IntN(8000)) * time.Millisecond
		t.Run(fmt.Sprint(component, " after ", delay), func(t *testing.T) {
			t.Parallel()
			killAndExpectInvalid(t, component, component, delay)
		})
	}
}

func TestResumeFinishesAnInterruptedRun(t *testing.T) {
	t.Parallel()
	w := newWorkspace(t)
	w.scenario("batches: [{name: a, pods: 1}]\ntrials: 2\n")
	podstall := w.start("run", "s.yaml", "--out", "out")
	podstall.await("the first trial's end", func() bool { return strings.Contains(podstall.stderr.String(), "round 2/2") })
	cluster := w.awaitProgram(podstall, "kube-apiserver")
	w.run("run", "s.yaml", "--out", "out", "--resume").wantExit(2).wantStderr("another run")
	check(t, podstall.cmd.Process.Signal(os.Interrupt))
	podstall.wantExit(130).wantStderr("--resume")
	w.wantGone(cluster)
	first := w.load("out").Trials
	if len(first) != 1 {
		t.Fatalf("got %d trials after the interruption, want 1", len(first))
	}

	w.run("run", "s.yaml", "--out", "out").wantExit(2).wantStderr("not empty")
	w.run("run", "s.yaml", "--out", "out", "--resume", "--set", "batches.a.pods=2").wantExit(2).wantStderr("the scenario has changed")
	w.run("run", "s.yaml", "--out", "out", "--resume").wantExit(0)
	trials := w.load("out").Trials
	if len(trials) != 2 || !trials[0].LaunchedAt.Equal(first[0].LaunchedAt) {
		t.Fatalf("got %d trials, the first launched at %s; want 2, and the first one kept", len(trials), trials[0].LaunchedAt)
	}
	wantAllReady(t, trials[1], 1)
}

func TestHarnessKilledAtRandomMomentsLosesNoTrial(t *testing.T) {
	long(t)
	w := newWorkspace(t)
	w.scenario("batches: [{name: a, pods: 2, secrets: {count: 2}}]\ntrials: 4\n")
	random, launched := rand.New(rand.NewPCG(3, 4)), map[int]time.Time{}
	for range 6 {
		podstall := w.start("run", "s.yaml", "--out", "out", "--resume")
		select {
		case <-time.After(time.Duration(random.IntN(15000)) * time.Millisecond):
			_ = podstall.cmd.Process.Kill() // It may have just finished.
		case <-podstall.ended:
		}
		<-podstall.ended
		if run, err := results.Load(w.path("out")); err == nil {
			for _, trial := range run.Trials {
				if _, seen := launched[trial.Round]; !seen {
					launched[trial.Round] = trial.LaunchedAt
				}
			}
		}
	}
	w.run("run", "s.yaml", "--out", "out", "--resume").wantExit(0)
	trials := w.load("out").Trials
	if len(trials) != 4 {
		t.Fatalf("got %d trials, want 4", len(trials))
	}
	for _, trial := range trials {
		wantAllReady(t, trial, 2)
		if at, seen := launched[trial.Round]; seen && !at.Equal(trial.LaunchedAt) {
			t.Errorf("round %d was run again", trial.Round)
		}
	}
}

// The small disks are mounted in a namespace of the command's own.
func TestFullDiskEndsInExit4(t *testing.T) {
	long(t)
	for name, script := range map[string]string{
		"results": `mkdir out && mount -t tmpfs -o size=16k tmpfs out && exec "$0" "$@"`,
		"scratch": `mount -t tmpfs -o size=300m tmpfs "$PODSTALL_SCRATCH" && exec "$0" "$@"`,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := newWorkspace(t)
			w.scenario(stuck)
			podstall := w.startCommand(exec.Command("unshare", "--mount", "sh", "-c", script, binary(), "run", "s.yaml", "--timeout", "15s", "--out", "out"))
			if name == "scratch" {
				scratch := filepath.Join(fmt.Sprintf("/proc/%d/root", podstall.cmd.Process.Pid), w.scratch)
				podstall.await("the pods' logs", func() bool {
					logs, _ := filepath.Glob(filepath.Join(scratch, "*/node-1/log/pods/*")) // The pattern is well formed.
					return len(logs) > 0
				})
				if err := os.WriteFile(filepath.Join(scratch, "filler"), make([]byte, 300<<20), 0o600); !errors.Is(err, syscall.ENOSPC) {
					t.Fatalf("filling the disk: %v", err)
				}
			}
			podstall.wantExit(4).wantStderr(map[string]string{"results": "no space left", "scratch": "is full"}[name])
		})
	}
}
