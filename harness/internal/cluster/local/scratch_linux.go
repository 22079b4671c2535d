package local

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"

	"github.com/gofrs/flock"
	"golang.org/x/sys/unix"

	"github.com/podstall/podstall/harness/internal/cluster"
	"github.com/podstall/podstall/harness/internal/cluster/local/cgroups"
)

const (
	scratchPattern = "podstall-cluster-*"
	// cgroupRecord is written before the cgroup is created, so that a sweep can find every cgroup.
	cgroupRecord = "cgroup.json"
)

// A scratch folder holds all that a cluster writes, and names its cgroup: the
// two things that outlive a killed podstall.
type scratch struct {
	cluster.Folder
	cgroup cgroups.Group
}

// scratchRoot avoids /tmp, which is often in memory.
func scratchRoot() string { return cmp.Or(os.Getenv("PODSTALL_SCRATCH"), "/var/tmp") }

func folderAt(dir string) cluster.Folder {
	return cluster.Folder{Name: filepath.Base(dir), Dir: dir, Lock: flock.New(dir, flock.SetFlag(os.O_RDONLY))}
}

func newScratch(parent cgroups.Group) (*scratch, error) {
	root, err := filepath.Abs(scratchRoot())
	if err != nil {
		return nil, err
	}
	for {
		dir, err := os.MkdirTemp(root, scratchPattern)
		if err != nil {
			return nil, fmt.Errorf("making a scratch folder (PODSTALL_SCRATCH moves it): %w", err)
		}
		s := &scratch{folderAt(dir), parent.Child(filepath.Base(dir))}
		record, err := json.Marshal(s.cgroup)
		if err = errors.Join(err, s.Lock.Lock()); err == nil {
			err = os.WriteFile(filepath.Join(dir, cgroupRecord), record, 0o600)
		}
		if err == nil {
			return s, nil
		}
		// Until the lock is held, another run's sweep may remove the folder as a leftover. Then try again.
		if err = errors.Join(err, s.remove()); !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
	}
}

// remove leaves the folder if the cgroup stays, so that a later sweep finds it.
func (s *scratch) remove() error {
	err := s.cgroup.Remove()
	if err == nil {
		err = os.RemoveAll(s.Dir)
	}
	return errors.Join(err, s.Lock.Close())
}

// checkRoom fails if the disk is full, because components then lose log lines silently.
func (s *scratch) checkRoom() error {
	free, err := cluster.FreeBytes(s.Dir)
	if err == nil && free < 1<<20 {
		return fmt.Errorf("the disk that holds %s is full; free some space, or set PODSTALL_SCRATCH", scratchRoot())
	}
	return err
}

// snapshotter falls back to copying where overlayfs cannot be stacked, as in a container.
func snapshotter() string {
	var stat unix.Statfs_t
	if unix.Statfs(scratchRoot(), &stat) == nil && stat.Type == unix.OVERLAYFS_SUPER_MAGIC {
		return "native"
	}
	return "overlayfs"
}

// Sweep removes the leftover clusters that are chosen, and returns their folders.
// Running clusters are safe.
func Sweep(chosen cluster.Sweep) (removed []string, err error) {
	dirs, err := filepath.Glob(filepath.Join(scratchRoot(), scratchPattern))
	errs := []error{err}
	for _, dir := range dirs {
		s, err := adopt(dir, chosen)
		if s != nil {
			if err = s.remove(); err == nil {
				removed = append(removed, dir)
			}
		}
		errs = append(errs, err)
	}
	return removed, errors.Join(errs...)
}

// adopt takes over an abandoned scratch folder. It returns nil for any other.
func adopt(dir string, chosen cluster.Sweep) (*scratch, error) {
	// Any user can create a folder with this name, so only those that root owns are trusted.
	info, err := os.Lstat(dir)
	if err != nil || !info.IsDir() || info.Sys().(*syscall.Stat_t).Uid != 0 {
		return nil, ignoreMissing(err)
	}
	s := &scratch{Folder: folderAt(dir)}
	if adopted, err := s.Adopt(chosen); errors.Is(err, fs.ErrPermission) {
		return nil, fmt.Errorf("%s belongs to root; clean it with sudo", dir)
	} else if !adopted {
		return nil, ignoreMissing(err)
	}
	if ours, err := s.readRecord(); !ours {
		return nil, errors.Join(ignoreMissing(err), s.Lock.Close())
	}
	return s, nil
}

func (s *scratch) readRecord() (ours bool, err error) {
	record, err := os.ReadFile(filepath.Join(s.Dir, cgroupRecord))
	if errors.Is(err, fs.ErrNotExist) {
		// Without a record it is ours only if its owner died before writing one.
		entries, err := os.ReadDir(s.Dir)
		return err == nil && len(entries) == 0, err
	}
	if err != nil || len(record) == 0 {
		return err == nil, err
	}
	if err := json.Unmarshal(record, &s.cgroup); err != nil {
		return false, fmt.Errorf("%s: %w", s.Dir, err)
	}
	for _, folder := range s.cgroup {
		if filepath.Base(folder.Path) != s.Name {
			return false, fmt.Errorf("%s names the cgroup %s, which is not its own; remove it", s.Dir, folder.Path)
		}
	}
	return true, nil
}

func ignoreMissing(err error) error {
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}
