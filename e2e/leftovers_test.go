//go:build cluster

package e2e

import (
	"io/fs"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/prometheus/procfs"
)

// clusters returns the names of the workspace's scratch folders, which are
// those of their cgroups too.
func (w *workspace) clusters() []string {
	w.t.Helper()
	entries, err := os.ReadDir(w.scratch)
	check(w.t, err)
	var names []string
	for _, e := range entries {
		names = append(names, e.Name())
	}
	return names
}

// members returns the host's PIDs of a cluster's living processes, by program.
func members(t testing.TB, cluster string) map[string][]int {
	t.Helper()
	procs, err := procfs.AllProcs()
	check(t, err)
	found := map[string][]int{}
	for _, proc := range procs {
		// Either read fails, or comes back empty, for a process that has just ended.
		groups, _ := proc.Cgroups()
		args, _ := proc.CmdLine()
		if len(args) > 0 && slices.ContainsFunc(groups, func(g procfs.Cgroup) bool { return strings.Contains(g.Path, "/"+cluster+"/") }) {
			found[filepath.Base(args[0])] = append(found[filepath.Base(args[0])], proc.PID)
		}
	}
	return found
}

// awaitProgram returns the workspace's one cluster once it runs the program.
func (w *workspace) awaitProgram(p *process, program string) (cluster string) {
	w.t.Helper()
	p.await(program, func() bool {
		for _, cluster = range w.clusters() {
			if len(members(w.t, cluster)[program]) > 0 {
				return true
			}
		}
		return false
	})
	return cluster
}

func cgroupsOf(t testing.TB, cluster string) (dirs []string) {
	t.Helper()
	check(t, filepath.WalkDir("/sys/fs/cgroup", func(path string, e fs.DirEntry, err error) error {
		// Other tests' groups come and go during the walk.
		if err != nil || !strings.HasPrefix(e.Name(), "podstall-cluster-") {
			return nil //nolint:nilerr // See above.
		}
		if e.Name() == cluster {
			dirs = append(dirs, path)
		}
		return fs.SkipDir
	}))
	return dirs
}

func (w *workspace) wantGone(cluster string) {
	w.t.Helper()
	if left := members(w.t, cluster); len(left) > 0 {
		w.t.Errorf("processes remain: %v", left)
	}
	if left := cgroupsOf(w.t, cluster); len(left) > 0 {
		w.t.Errorf("cgroups remain: %v", left)
	}
	if left := w.clusters(); len(left) > 0 {
		w.t.Errorf("scratch folders remain: %v", left)
	}
}

// hostState is what a cluster would change on the host if it could.
func hostState(t *testing.T) map[string]string {
	t.Helper()
	state := map[string]string{}
	for _, file := range []string{
		"/proc/self/mountinfo", "/proc/net/route", "/proc/net/ip_tables_names", "/proc/sys/kernel/hostname",
		"/proc/sys/vm/overcommit_memory", "/proc/sys/vm/panic_on_oom", "/proc/sys/kernel/panic", "/proc/sys/kernel/panic_on_oops",
		"/proc/sys/kernel/keys/root_maxkeys", "/proc/sys/kernel/keys/root_maxbytes", "/proc/sys/net/ipv4/ip_forward",
		filepath.Join(os.Getenv("HOME"), ".kube/config"),
	} {
		data, err := os.ReadFile(file)
		if state[file] = string(data); err != nil {
			state[file] = err.Error()
		}
	}
	for _, dir := range []string{"/var/lib/kubelet", "/var/lib/cni", "/var/log/pods", "/run/containerd", "/run/podstall", "/opt/containerd", "/usr/libexec/kubernetes", "/etc/cni"} {
		if _, err := os.Stat(dir); err == nil {
			state[dir] = "exists"
		}
	}
	interfaces, err := net.Interfaces()
	check(t, err)
	for _, i := range interfaces {
		state["interface "+i.Name] = i.Flags.String()
	}
	return state
}
