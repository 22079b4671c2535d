package cgroups

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"time"
)

// On cgroup v2, a group with processes in it cannot have capped children. So
// podstall steps aside into a leaf of this name.
const leaf = "podstall"

// Parent returns the group below which clusters go: the caller's own. On cgroup
// v2 that may move this process, as the kernel demands.
func Parent(ctx context.Context) (Group, error) {
	own, err := Own()
	if err != nil || !own[0].unified() {
		return own, err
	}
	dir := own[0].Path
	if filepath.Base(dir) == leaf {
		return own.Child(".."), nil
	}
	// The machine's root group is exempt, and alone has no type.
	if _, err := read(dir, "cgroup.type"); errors.Is(err, fs.ErrNotExist) {
		return own, nil
	}
	members, err := read(dir, "cgroup.procs")
	if err != nil {
		return nil, err
	}
	if members != strconv.Itoa(os.Getpid()) {
		if own, err = enterScope(ctx, dir); err != nil {
			return nil, fmt.Errorf("podstall shares the cgroup %s with other processes, so it cannot cap clusters below it, "+
				"and systemd gave it none of its own; start podstall alone in a delegated cgroup, or use --provider kind: %w", dir, err)
		}
	}
	return own, stepAside(own[0].Path)
}

// enterScope has systemd move this process to a delegated scope in the slice
// that it is in, so that the slice's limits still hold.
func enterScope(ctx context.Context, current string) (Group, error) {
	slice := "-.slice"
	for part := range strings.SplitSeq(strings.TrimPrefix(current, mountRoot+"/"), "/") {
		if !strings.HasSuffix(part, ".slice") {
			break
		}
		slice = part
	}
	pid := strconv.Itoa(os.Getpid())
	scope := "podstall-" + pid + ".scope"
	output, err := exec.CommandContext(ctx, "busctl", "call", "--",
		"org.freedesktop.systemd1", "/org/freedesktop/systemd1", "org.freedesktop.systemd1.Manager",
		"StartTransientUnit", "ssa(sv)a(sa(sv))", scope, "fail", "4",
		"PIDs", "au", "1", pid, "Delegate", "b", "true", "Slice", "s", slice, "TasksMax", "t", "18446744073709551615",
		"0").CombinedOutput()
	if err != nil {
		return nil, fmt.Errorf("busctl: %w: %s", err, output)
	}
	for deadline := time.Now().Add(30 * time.Second); time.Now().Before(deadline); time.Sleep(20 * time.Millisecond) {
		if own, err := Own(); err != nil || filepath.Base(own[0].Path) == scope {
			return own, err
		}
	}
	return nil, fmt.Errorf("systemd did not start %s", scope)
}

// stepAside moves this process from dir to a leaf below it.
func stepAside(dir string) error {
	if err := os.MkdirAll(filepath.Join(dir, leaf), 0o755); err != nil {
		return err
	}
	if err := write(filepath.Join(dir, leaf), "cgroup.procs", "0"); err != nil {
		return err
	}
	return enableControllers(dir)
}

func enableControllers(dir string) error {
	available, err := read(dir, "cgroup.controllers")
	if err != nil {
		return err
	}
	for controller := range strings.FieldsSeq(available) {
		if err := write(dir, "cgroup.subtree_control", "+"+controller); err != nil {
			return fmt.Errorf("enabling the %s controller: %w", controller, err)
		}
	}
	return nil
}
