//go:build cluster

package e2e

import (
	"encoding/json"
	"fmt"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/aclements/go-moremath/stats"

	"github.com/podstall/podstall/harness"
	"github.com/podstall/podstall/harness/results"
)

// oldDefaults are the releases that the earlier podstall runs.
const oldDefaults = "--containerd 1.6.20 --set cluster.etcd=3.5.16 --set cluster.runc=1.1.5"

// BenchmarkAnswers times whole questions with warm caches, in turn with an earlier release
// that `make bench` builds. It fails if the two give different answers.
func BenchmarkAnswers(b *testing.B) {
	catalog, err := harness.Versions(b.Context(), "kubernetes")
	check(b, err)
	all := catalog.Versions()
	bisected := strings.Join(all[slices.Index(all, "1.18.8"):slices.Index(all, "1.21.2")+1], ",")
	for _, q := range []struct {
		name, command, kubernetes string
		runs                      int
		// newFlags are only for today's podstall.
		newFlags string
	}{
		{"demo", "run quickstart", "1.25.3,1.34.3", 1, ""},
		{"auto", "run quickstart --parallel auto", "1.25.3,1.34.3", 1, ""},
		// On the same runtime, the pods' start times must agree.
		{"pinned", "run quickstart", "1.25.3,1.34.3", 1, oldDefaults},
		{"gate", "run upgrade-gate", "1.33.4,1.34.3", 3, ""},
		{"bisect", "bisect secret-stall --good 1.18.8 --bad 1.21.2 --parallel auto --format json", bisected, 3, ""},
		// `make bench-kind` gives kind's time for the same start.
		{"start", "run s.yaml --trials 7", "1.34.3", 1, ""},
	} {
		b.Run(q.name, func(b *testing.B) {
			w := newWorkspace(b)
			w.scenario("batches: [{name: a}]\ntrials: 1")
			old, now := &contender{program: binary() + "-earlier"}, &contender{program: binary(), flags: q.newFlags}
			for _, c := range []*contender{old, now} {
				c.run(w, "run s.yaml --kubernetes "+q.kubernetes).wantExit(0)
			}
			for seed := 1; seed <= q.runs; seed++ {
				command := fmt.Sprint(q.command, " --seed ", seed)
				if was, is := old.ask(w, command), now.ask(w, command); was != is {
					b.Errorf("with seed %d the answer was %s, and is now %s", seed, was, is)
				}
			}
			b.Logf("seconds: %.0f earlier, %.0f now", old.seconds, now.seconds)
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(median(old.seconds), "earlier-s")
			b.ReportMetric(median(now.seconds), "now-s")
			b.ReportMetric(median(now.seconds)/median(old.seconds), "now/earlier")
			for name, values := range now.figures {
				b.Logf("median %s: %.2f s earlier, %.2f s now", name, median(old.figures[name]), median(values))
			}
		})
	}
}

// A contender is a build of podstall, with what was measured of it.
type contender struct {
	program, flags string
	// out is the folder of its latest run.
	out     string
	seconds []float64
	figures map[string][]float64
}

func (c *contender) run(w *workspace, command string) *process {
	c.out = w.t.TempDir()
	p := w.startCommand(exec.Command(c.program, append(strings.Fields(command+" "+c.flags), "--out", c.out)...))
	<-p.ended
	return p
}

// ask times a command, and returns its answer: the exit code, and what a bisection found.
func (c *contender) ask(w *workspace, command string) string {
	began := time.Now()
	p := c.run(w, command)
	c.seconds = append(c.seconds, time.Since(began).Seconds())
	code := p.cmd.ProcessState.ExitCode()
	if code != 0 && code != 1 && code != 3 {
		p.wantExit(0)
	}
	if n := strings.Count(p.stderr.String(), "is repeated alone"); n > 0 {
		w.t.Logf("%s set %d trials aside", c.program, n)
	}
	if strings.HasPrefix(command, "bisect") {
		var flip struct{ Before, After string }
		p.wantExit(0)
		check(w.t, json.Unmarshal([]byte(p.stdout.String()), &flip))
		return fmt.Sprint(flip)
	}
	run, err := results.Load(c.out)
	check(w.t, err)
	for _, t := range run.Trials {
		c.add("cluster start of "+t.Variant, t.ClusterUpSeconds)
		for _, pod := range t.Pods {
			c.add("pod start on "+t.Variant, pod.Started)
		}
	}
	return fmt.Sprint("exit code ", code)
}

func (c *contender) add(figure string, seconds *float64) {
	if c.figures == nil {
		c.figures = map[string][]float64{}
	}
	if seconds != nil {
		c.figures[figure] = append(c.figures[figure], *seconds)
	}
}

func median(values []float64) float64 { return stats.Sample{Xs: values}.Quantile(0.5) }
