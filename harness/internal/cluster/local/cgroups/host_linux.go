package cgroups

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/prometheus/procfs"
	"golang.org/x/sys/unix"
)

const mountRoot = "/sys/fs/cgroup"

// A Group is one control group, by its folder in every hierarchy.
type Group []Folder

// A Folder is a group's place in one hierarchy, which is a mounted cgroup tree.
type Folder struct {
	MountPoint string
	// Controllers is empty for the unified hierarchy.
	Controllers []string
	Path        string
}

func (f Folder) unified() bool { return len(f.Controllers) == 0 }

// Unified reports whether the machine uses cgroup v2 alone. A hybrid machine
// counts as v1, as it does for the kubelet.
func Unified() bool {
	var fs unix.Statfs_t
	return unix.Statfs(mountRoot, &fs) == nil && fs.Type == unix.CGROUP2_SUPER_MAGIC
}

// Own returns the group that this process is in.
func Own() (Group, error) {
	self, err := procfs.Self()
	if err != nil {
		return nil, err
	}
	memberships, err := self.Cgroups()
	mounts, mountsErr := self.MountInfo()
	if err := errors.Join(err, mountsErr); err != nil {
		return nil, err
	}
	var group Group
	unified := Unified()
	for _, membership := range memberships {
		f := Folder{Controllers: membership.Controllers}
		if f.unified() != unified {
			continue
		}
		i := slices.IndexFunc(mounts, f.mountedBy)
		if i < 0 {
			continue
		}
		f.MountPoint = mounts[i].MountPoint
		below, err := filepath.Rel(mounts[i].Root, membership.Path)
		if err != nil || !filepath.IsLocal(below) {
			return nil, fmt.Errorf("this process's cgroup %s is not below %s", membership.Path, f.MountPoint)
		}
		f.Path = filepath.Join(f.MountPoint, below)
		group = append(group, f)
	}
	if len(group) == 0 {
		return nil, errors.New("no cgroup hierarchy is mounted at " + mountRoot)
	}
	return group, nil
}

func (f Folder) mountedBy(m *procfs.MountInfo) bool {
	if f.unified() {
		return m.FSType == "cgroup2" && m.MountPoint == mountRoot
	}
	if m.FSType != "cgroup" || filepath.Dir(m.MountPoint) != mountRoot {
		return false
	}
	// A named hierarchy is listed as name=systemd.
	option, name, _ := strings.Cut(f.Controllers[0], "=")
	value, ok := m.SuperOptions[option]
	return ok && value == name
}

// Mount mounts the group's hierarchies afresh. Inside a cgroup namespace each then
// shows that namespace's group as its root, and nothing above it.
func (g Group) Mount() error {
	const flags = unix.MS_NOSUID | unix.MS_NODEV | unix.MS_NOEXEC
	if g[0].unified() {
		if err := unix.Mount("cgroup2", mountRoot, "cgroup2", flags, ""); err != nil {
			return fmt.Errorf("mounting cgroup2: %w", err)
		}
		return moveToLeaf(mountRoot)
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
