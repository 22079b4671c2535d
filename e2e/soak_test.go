//go:build cluster

package e2e

import (
	"fmt"
	"os"
	"runtime"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/podstall/podstall/harness"
	"github.com/podstall/podstall/harness/results"
	"github.com/podstall/podstall/scenarios"
)

// A census notes what the process holds at the end of each trial.
type census struct {
	w                       *workspace
	clusters                map[string]bool
	descriptors, goroutines []int
}

func (c *census) Note(string) {}

func (c *census) Progress(harness.Progress) {
	for _, name := range c.w.clusters() {
		c.clusters[name] = true
	}
}

func (c *census) Finished(*results.Trial) {
	open, err := os.ReadDir("/proc/self/fd")
	if err != nil {
		c.w.t.Error(err)
	}
	c.descriptors, c.goroutines = append(c.descriptors, len(open)), append(c.goroutines, runtime.NumGoroutine())
}

func TestManyTrialsLeaveNothing(t *testing.T) {
	longAlone(t)
	const trials = 12
	w := newWorkspace(t)
	t.Setenv("PODSTALL_SCRATCH", w.scratch)
	plan, err := scenarios.Parse("soak", fmt.Appendf(nil,
		"{apiVersion: podstall/v1, name: soak, trials: %d, batches: [{name: a, secrets: {count: 2}}]}", trials))
	check(t, err)
	before, c := hostState(t), &census{w: w, clusters: map[string]bool{}}

	run, err := harness.Run(t.Context(), plan, harness.Options{Out: w.path("out"), Observer: c})
	check(t, err)

	for _, trial := range run.Trials {
		wantAllReady(t, trial, 1)
	}
	if len(run.Trials) != trials || len(c.clusters) != trials {
		t.Errorf("got %d trials on %d clusters, want %d of each", len(run.Trials), len(c.clusters), trials)
	}
	for cluster := range c.clusters {
		w.wantGone(cluster)
	}
	if diff := cmp.Diff(before, hostState(t)); diff != "" {
		t.Errorf("the host changed:\n%s", diff)
	}
	// A connection may still be closing at any one count, so take the least of several.
	for name, counts := range map[string][]int{"descriptors": c.descriptors, "goroutines": c.goroutines} {
		first, last := slices.Min(counts[:4]), slices.Min(counts[trials-4:])
		if t.Logf("%s: %d in the first trials, %d in the last", name, first, last); last > first {
			t.Errorf("%s leak: %v", name, counts)
		}
	}
}
