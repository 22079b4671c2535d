//go:build cluster

package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/prometheus/procfs"
)

// BenchmarkOverhead sets podstall's own CPU time beside its cluster's, over the
// largest built-in scenario. With -artifacts the run folder is kept.
func BenchmarkOverhead(b *testing.B) {
	longAlone(b)
	w := newWorkspace(b)
	podstall := w.start("run", "spark-secrets", "--out", filepath.Join(b.ArtifactDir(), "spark-secrets"))
	groups := cgroupsOf(b, w.awaitProgram(podstall, "etcd"))
	self, err := procfs.NewProc(podstall.cmd.Process.Pid)
	check(b, err)

	// Both are gone at the end, so the last reading of each stands.
	var own, cluster, peak float64
	for running := true; running; {
		if stat, err := self.Stat(); err == nil {
			own = stat.CPUTime()
		}
		if status, err := self.NewStatus(); err == nil {
			peak = max(peak, float64(status.VmHWM))
		}
		cluster = max(cluster, cpuSeconds(groups))
		select {
		case <-podstall.ended:
			running = false
		case <-time.After(200 * time.Millisecond):
		}
	}
	b.Log(podstall.wantExit(0).stdout.String())
	if own == 0 || cluster == 0 {
		b.Fatalf("read %g CPU seconds for podstall and %g for its cluster", own, cluster)
	}
	b.ReportMetric(own, "own-cpu-s")
	b.ReportMetric(cluster, "cluster-cpu-s")
	b.ReportMetric(100*own/cluster, "percent")
	b.ReportMetric(peak/(1<<20), "peak-MiB")
}

// cpuSeconds reads whichever of a cgroup's folders does the accounting.
func cpuSeconds(folders []string) float64 {
	for _, dir := range folders {
		var count float64
		if text, err := os.ReadFile(filepath.Join(dir, "cpuacct.usage")); err == nil {
			if _, err := fmt.Sscan(string(text), &count); err == nil {
				return count / 1e9
			}
		}
		if text, err := os.ReadFile(filepath.Join(dir, "cpu.stat")); err == nil {
			if _, err := fmt.Sscanf(string(text), "usage_usec %f", &count); err == nil {
				return count / 1e6
			}
		}
	}
	return 0
}
