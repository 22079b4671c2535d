package cgroups

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	systemd "github.com/coreos/go-systemd/v22/dbus"
	"github.com/godbus/dbus/v5"
)

// On cgroup v2, a group that contains processes cannot have children with limits. So podstall
// moves itself into a child group with this name.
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
	// That rule does not apply to the root group, which is the only one without cgroup.type.
	if _, err := read(dir, "cgroup.type"); errors.Is(err, fs.ErrNotExist) {
		return own, nil
	}
	members, err := read(dir, "cgroup.procs")
	if err != nil {
		return nil, err
	}
	if members != strconv.Itoa(os.Getpid()) {
		if own, err = enterScope(ctx, dir); err != nil {
			return nil, fmt.Errorf("podstall shares the cgroup %s with other processes, so it cannot limit "+
				"a cluster's resources, and systemd did not give it a cgroup of its own; "+
				"start podstall alone in a delegated cgroup, or use --provider kind: %w", dir, err)
		}
	}
	return own, moveToLeaf(own[0].Path)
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
	ctx, cancel := context.WithTimeout(ctx, 30*time.Second)
	defer cancel()
	manager, err := systemd.NewWithContext(ctx)
	if err != nil {
		return nil, err
	}
	defer manager.Close()
	scope, job := fmt.Sprintf("podstall-%d.scope", os.Getpid()), make(chan string, 1)
	if _, err := manager.StartTransientUnitContext(ctx, scope, "fail", []systemd.Property{
		systemd.PropPids(uint32(os.Getpid())),
		systemd.PropSlice(slice),
		{Name: "Delegate", Value: dbus.MakeVariant(true)},
		{Name: "TasksMax", Value: dbus.MakeVariant(uint64(math.MaxUint64))},
	}, job); err != nil {
		return nil, err
	}
	select {
	case <-job:
	case <-ctx.Done():
	}
	if own, err := Own(); err != nil || filepath.Base(own[0].Path) == scope {
		return own, err
	}
	return nil, fmt.Errorf("systemd did not start %s", scope)
}

// moveToLeaf moves this process from dir to a leaf below it.
func moveToLeaf(dir string) error {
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
