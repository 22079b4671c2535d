//go:build cluster

package local_test

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/podstall/podstall/harness/internal/cluster"
	"github.com/podstall/podstall/harness/internal/cluster/local/cgroups"
	"github.com/podstall/podstall/harness/internal/cluster/local/machine"
	"github.com/podstall/podstall/harness/internal/clustertest"
	"github.com/podstall/podstall/scenarios"
)

func TestMain(m *testing.M) { clustertest.Main(m) }

// The checks only look, so that a hole would not be used.
func TestMachineCannotTouchTheHost(t *testing.T) {
	parent, err := cgroups.Parent(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	scratch, group := t.TempDir(), parent.Child(fmt.Sprint("podstall-test-", os.Getpid()))
	if err := errors.Join(group.Make(), group.Cap(256<<20, 100), os.Mkdir(filepath.Join(scratch, "lib"), 0o755), os.Mkdir(filepath.Join(scratch, "log"), 0o755)); err != nil {
		t.Fatal(err)
	}
	defer func() {
		if err := group.Remove(); err != nil {
			t.Error(err)
		}
	}()
	shared := clustertest.FileInTmp(t, "host")
	m, err := machine.Start(t.Context(), machine.Config{Hostname: "test", Scratch: scratch, Cgroup: group, Files: map[string][]byte{"/run/key": nil}})
	if err != nil {
		t.Fatal(err)
	}
	defer m.Stop()

	for name, script := range map[string]string{
		"files are read-only":   `! test -w /etc && ! test -w /usr && ! test -w /var/tmp && ! test -w /sys/kernel`,
		"sysctls are read-only": `! test -w /proc/sys/vm/swappiness && ! test -w /proc/sys/kernel/panic && test -w /proc/sys/net/ipv4/ip_forward`,
		"sysctls are covered":   `test "$(stat -f -c %T /proc/sys/kernel/panic)" = tmpfs && test "$(cat /proc/sys/vm/overcommit_memory)" = 1`,
		"network is its own":    `test "$(wc -l </proc/net/route)" -le 1`,
		"processes are its own": `grep -q podstall-machine /proc/1/cmdline`,
		"cap is in force":       `grep -qx 100 /sys/fs/cgroup/pids.max /sys/fs/cgroup/pids/pids.max`,
		"/tmp is copied":        fmt.Sprintf(`grep -qx host %[1]s && echo machine >%[1]s`, shared),
		"keys are private":      `test "$(stat -c %a /run/key)" = 600`,
	} {
		if err := m.Start(t.Context(), machine.Process{Name: name, Args: []string{"/bin/sh", "-c", script}}); err != nil {
			t.Fatal(err)
		}
		if exit, err := m.Wait(t.Context(), name); err != nil || exit.Status != 0 {
			t.Errorf("%s: %s, %v", name, exit, err)
		}
	}
	if text, err := os.ReadFile(shared); string(text) != "host" {
		t.Errorf("the host's file now holds %q, %v", text, err)
	}
}

// BenchmarkStart sets the time to a schedulable node beside the API server's own
// start, which ends when the first kubelet is started.
func BenchmarkStart(b *testing.B) {
	for _, release := range []scenarios.Version{"1.18.8", "1.21.2", "1.25.3", "1.29.4", "1.34.3"} {
		b.Run(string(release), func(b *testing.B) {
			blueprint := clustertest.Prepare(b, &scenarios.Scenario{Cluster: scenarios.Cluster{Kubernetes: release}})
			const starts = 3
			var api, node time.Duration
			for range starts * b.N {
				began := time.Now()
				c, err := blueprint.Start(b.Context(), cluster.Request{Logs: new(clustertest.Logs)})
				if err != nil {
					b.Fatal(err)
				}
				node += time.Since(began)
				api += c.Access().Nodes[0].KubeletStarted.Sub(began)
				if err := c.Close(b.Context()); err != nil {
					b.Fatal(err)
				}
			}
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(node.Seconds()/float64(starts*b.N), "s-to-node")
			b.ReportMetric((node-api).Seconds()/float64(starts*b.N), "s-after-API")
		})
	}
}
