package cluster

import (
	"errors"
	"os"
	"path/filepath"

	"github.com/gofrs/flock"
)

// A Sweep chooses which to remove of the leftovers: the clusters on this machine that
// no run is using. A leftover is kept if --keep left it. Otherwise its run was killed.
type Sweep func(name string, kept bool) bool

// Abandoned is the Sweep that spares what was kept.
func Abandoned(_ string, kept bool) bool { return !kept }

// A Folder marks a cluster on this machine as podstall's. Its run holds the lock,
// which the kernel lifts however the run ends.
type Folder struct {
	Name, Dir string
	Lock      *flock.Flock
}

// Keep gives the folder up, and marks its cluster as left on purpose.
func (f Folder) Keep() error {
	return errors.Join(os.WriteFile(filepath.Join(f.Dir, "kept"), nil, 0o600), f.Lock.Unlock())
}

// Adopt takes the lock if no run holds it and the leftover is chosen.
func (f Folder) Adopt(chosen Sweep) (bool, error) {
	if free, err := f.Lock.TryLock(); !free {
		return false, err
	}
	if _, err := os.Stat(filepath.Join(f.Dir, "kept")); !chosen(f.Name, err == nil) {
		return false, f.Lock.Unlock()
	}
	return true, nil
}
