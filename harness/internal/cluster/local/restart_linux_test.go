//go:build cluster

package local_test

import (
	"io/fs"
	"slices"
	"syscall"
	"testing"

	"github.com/podstall/podstall/harness/internal/cluster"
	"github.com/podstall/podstall/harness/internal/clustertest"
)

func TestADeclaredOutageIsNotBreakage(t *testing.T) {
	clustertest.Long(t)
	t.Parallel()
	c := clustertest.Start(t, nil)
	runs := func(p cluster.Process) bool {
		usage, err := c.(cluster.Meter).Usage(t.Context())
		if err != nil {
			t.Fatal(err)
		}
		return slices.ContainsFunc(usage, func(u cluster.Usage) bool { return u.Machine == p.Machine && u.Component == p.Component })
	}
	for p, signal := range map[cluster.Process]syscall.Signal{
		cluster.Kubelet("node-1"):    syscall.SIGTERM,
		cluster.Containerd("node-1"): syscall.SIGKILL,
		cluster.APIServer(1):         syscall.SIGTERM,
	} {
		if err := c.(cluster.Restarter).Stop(t.Context(), p, signal); err != nil || runs(p) {
			t.Fatalf("%s was not stopped: %v", p, err)
		}
		if err := c.(cluster.Restarter).Start(t.Context(), p); err != nil || !runs(p) {
			t.Fatalf("%s was not started: %v", p, err)
		}
		t.Log(p, "is back")
	}
	if len(c.Broken()) > 0 {
		t.Error(<-c.Broken())
	}
	files, err := c.(cluster.NodeFiles).Files("node-1")
	if err == nil {
		_, err = fs.Stat(files, "var/lib/kubelet/pods")
	}
	if err != nil {
		t.Error(err)
	}
}
