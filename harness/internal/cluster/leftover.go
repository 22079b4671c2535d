package cluster

import (
	"errors"
	"os"
	"path/filepath"

	"github.com/gofrs/flock"
)

// A Sweep chooses which leftovers to remove. A leftover is a cluster on this machine that no run
// is using. kept is true if --keep left it, and false if its run was killed.
type Sweep func(name string, kept bool) bool

// Abandoned is the Sweep that removes only the clusters of killed runs.
func Abandoned(_ string, kept bool) bool { return !kept }

// A Folder marks a cluster on this machine as podstall's. Its run holds the lock, which the kernel
// releases even if the run is killed.
type Folder struct {
	Name, Dir string
	Lock      *flock.Flock
}

// Keep marks the cluster as kept, and releases the lock.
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
