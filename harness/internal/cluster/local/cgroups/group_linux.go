package cgroups

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sys/unix"
)

// Child returns a group below g. It does not create it.
func (g Group) Child(name string) Group {
	child := slices.Clone(g)
	for i := range child {
		child[i].Path = filepath.Join(child[i].Path, name)
	}
	return child
}

// Make creates the group.
func (g Group) Make() error {
	for _, f := range g {
		parent := filepath.Dir(f.Path)
		if f.unified() {
			if err := enableControllers(parent); err != nil {
				return err
			}
		}
		if err := os.Mkdir(f.Path, 0o755); err != nil {
			return err
		}
		if !slices.Contains(f.Controllers, "cpuset") {
			continue
		}
		// A new v1 cpuset is empty, and no process may enter it.
		for _, file := range []string{"cpuset.cpus", "cpuset.mems"} {
			value, err := read(parent, file)
			if err == nil {
				err = write(f.Path, file, value)
			}
			if err != nil {
				return err
			}
		}
	}
	return nil
}

// Cap limits the group's memory and its number of processes and threads.
func (g Group) Cap(memoryBytes int64, tasks int) error {
	memoryFile := "memory.limit_in_bytes"
	if g[0].unified() {
		memoryFile = "memory.max"
	}
	return errors.Join(
		g.set("memory", memoryFile, strconv.FormatInt(memoryBytes, 10)),
		g.set("pids", "pids.max", strconv.Itoa(tasks)),
	)
}

// SetWeight sets the group's share of a busy CPU, beside other groups. The default is 100.
func (g Group) SetWeight(weight int) error {
	if g[0].unified() {
		return g.set("cpu", "cpu.weight", strconv.Itoa(weight))
	}
	return g.set("cpu", "cpu.shares", strconv.Itoa(weight*1024/100))
}

func (g Group) set(controller, file, value string) error {
	for _, f := range g {
		if f.unified() || slices.Contains(f.Controllers, controller) {
			return write(f.Path, file, value)
		}
	}
	return fmt.Errorf("podstall needs the %s cgroup controller to limit a cluster; mount it", controller)
}

// Add moves a process into the group.
func (g Group) Add(pid int) error {
	for _, f := range g {
		if err := write(f.Path, "cgroup.procs", strconv.Itoa(pid)); err != nil {
			return err
		}
	}
	return nil
}

// Remove kills whatever is in or below the group, and removes it. It is no
// error if the group is gone or was made only in part.
func (g Group) Remove() error {
	// A process takes a moment to leave, and longer with thousands of mounts.
	deadline := time.Now().Add(time.Minute)
	for {
		var errs []error
		for _, f := range g {
			errs = append(errs, removeTree(f.Path))
		}
		if err := errors.Join(errs...); !errors.Is(err, unix.EBUSY) || time.Now().After(deadline) {
			return err
		}
		time.Sleep(20 * time.Millisecond)
	}
}

func removeTree(dir string) error {
	if err := unix.Rmdir(dir); err == nil || errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	entries, err := os.ReadDir(dir)
	errs := []error{err, killMembers(dir)}
	for _, e := range entries {
		if e.IsDir() {
			errs = append(errs, removeTree(filepath.Join(dir, e.Name())))
		}
	}
	if err := os.Remove(dir); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return errors.Join(append(errs, err)...)
	}
	return nil
}

func killMembers(dir string) error {
	// On cgroup v1 a frozen process cannot be killed, and runc may have died while it had a container frozen.
	if err := write(dir, "freezer.state", "THAWED"); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	members, err := read(dir, "cgroup.procs")
	for field := range strings.FieldsSeq(members) {
		// A process in a PID namespace that we cannot see is listed as 0.
		if pid, _ := strconv.Atoi(field); pid > 0 {
			if err := unix.Kill(pid, unix.SIGKILL); err != nil && !errors.Is(err, unix.ESRCH) {
				return err
			}
		}
	}
	return err
}

func read(dir, file string) (string, error) {
	data, err := os.ReadFile(filepath.Join(dir, file))
	return strings.TrimSpace(string(data)), err
}

func write(dir, file, value string) error {
	f, err := os.OpenFile(filepath.Join(dir, file), os.O_WRONLY, 0)
	if err != nil {
		return err
	}
	_, err = f.WriteString(value)
	return errors.Join(err, f.Close())
}

// CPUTime is what the group and all below it have used.
func (g Group) CPUTime() (time.Duration, error) {
	for _, f := range g {
		file, format, unit := "cpuacct.usage", "%d", time.Nanosecond
		if f.unified() {
			file, format, unit = "cpu.stat", "usage_usec %d", time.Microsecond
		} else if !slices.Contains(f.Controllers, "cpuacct") {
			continue
		}
		text, err := read(f.Path, file)
		if err != nil {
			return 0, err
		}
		var count time.Duration
		_, err = fmt.Sscanf(text, format, &count)
		return count * unit, err
	}
	return 0, errors.New("the cpuacct cgroup controller is not mounted")
}
