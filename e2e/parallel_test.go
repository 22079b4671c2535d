//go:build cluster

package e2e

import (
	"slices"
	"testing"
	"time"

	"github.com/podstall/podstall/harness/results"
)

// BenchmarkParallelAuto times two scenarios in turn and with `auto`. Each has a gate that must fail both ways.
// Trials overlap only on a quiet machine.
func BenchmarkParallelAuto(b *testing.B) {
	for name, c := range map[string]struct {
		scenario string
		overlaps bool
	}{
		"waits": {`
cluster: {kubernetes: 1.25.3}
batches: [{name: a, pods: 1, secrets: {count: 40}}]
variants: [{name: base}, {name: worse, set: {batches.a.secrets.count: 100}}]`, true},
		"computes": {`
cluster: {kubernetes: 1.34.3}
batches: [{name: a, pods: 10}]
variants: [{name: base}, {name: worse, set: {batches.a.pods: 50}}]`, false},
	} {
		b.Run(name, func(b *testing.B) {
			w := newWorkspace(b)
			w.scenario(c.scenario + "\ntrials: 6\nmaxTrials: 6\ngate: {maxRatio: 1.2}")
			for _, parallel := range []string{"1", "auto"} {
				began := time.Now()
				podstall := w.run("run", "s.yaml", "--out", parallel, "--parallel", parallel, "--seed", "1").wantExit(1)
				b.Logf("--parallel %s took %s:\n%s", parallel, time.Since(began).Round(time.Second), &podstall.stdout)
			}
			if got := overlap(w.load("auto").Trials); got != c.overlaps {
				b.Errorf("trials overlapped: %t", got)
			}
		})
	}
}

func overlap(trials []results.Trial) bool {
	slices.SortFunc(trials, func(a, b results.Trial) int { return a.LaunchedAt.Compare(b.LaunchedAt) })
	for i, t := range trials[1:] {
		if t.LaunchedAt.Sub(trials[i].LaunchedAt).Seconds() < trials[i].Seconds {
			return true
		}
	}
	return false
}
