package cgroups

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/sys/unix"
)

// Mount mounts the group's hierarchies afresh. Inside a cgroup namespace each then
// shows that namespace's group as its root, and nothing above it.
func (g Group) Mount() error {
	const flags = unix.MS_NOSUID | unix.MS_NODEV | unix.MS_NOEXEC
	if g[0].unified() {
		if err := unix.Mount("cgroup2", mountRoot, "cgroup2", flags, ""); err != nil {
			return fmt.Errorf("mounting cgroup2: %w", err)
		}
		return stepAside(mountRoot)
	}
	if err := unix.Mount("tmpfs", mountRoot, "tmpfs", flags, "mode=755"); err != nil {
		return fmt.Errorf("mounting %s: %w", mountRoot, err)
	}
	for _, h := range g {
		if err := os.Mkdir(h.MountPoint, 0o755); err != nil {
			return err
		}
		if err := unix.Mount("cgroup", h.MountPoint, "cgroup", flags, strings.Join(h.Controllers, ",")); err != nil {
			return fmt.Errorf("mounting %s: %w", h.MountPoint, err)
		}
		// Runtimes look for cpu,cpuacct under each of its names.
		for _, controller := range h.Controllers {
			link := filepath.Join(mountRoot, controller)
			if link != h.MountPoint && !strings.Contains(controller, "=") {
				if err := os.Symlink(filepath.Base(h.MountPoint), link); err != nil {
					return err
				}
			}
		}
	}
	return nil
}
