package machine

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/prometheus/procfs"
	"golang.org/x/sys/unix"
	"k8s.io/apimachinery/pkg/util/uuid"
)

// A bootState is what a machine had before it ran anything, and so keeps through a reboot.
type bootState struct {
	mounts []*procfs.MountInfo
	run    []string
}

func currentState() (bootState, error) {
	mounts, mountsErr := procfs.GetMounts()
	run, runErr := filepath.Glob("/run/*")
	return bootState{mounts, run}, errors.Join(mountsErr, runErr)
}

func (a *agent) KillAll(_ none, _ *none) error {
	a.mu.Lock()
	defer a.mu.Unlock()
	for _, c := range a.children {
		if c.running() {
			c.exit.Asked = true
		}
	}
	// The agent is PID 1, so this reaches all others in its namespace, and nothing outside.
	if err := unix.Kill(-1, unix.SIGKILL); !errors.Is(err, unix.ESRCH) {
		return err
	}
	return nil
}

func (a *agent) Reset(_ none, _ *none) error {
	for deadline := time.Now().Add(time.Minute); unix.Kill(-1, 0) == nil; time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			return errors.New("a process is still running a minute after SIGKILL")
		}
	}
	now, err := currentState()
	if err != nil {
		return err
	}
	for _, m := range slices.Backward(now.mounts) {
		if slices.ContainsFunc(a.booted.mounts, func(b *procfs.MountInfo) bool { return b.MountID == m.MountID }) {
			continue
		}
		// The mount may already be gone with its parent. Unmounting a pod's network namespace also removes
		// that network.
		err := unix.Unmount(m.MountPoint, unix.MNT_DETACH|unix.UMOUNT_NOFOLLOW)
		if err != nil && !errors.Is(err, unix.EINVAL) && !errors.Is(err, unix.ENOENT) {
			return &os.PathError{Op: "unmount", Path: m.MountPoint, Err: err}
		}
	}
	for _, path := range now.run {
		if !slices.Contains(a.booted.run, path) {
			err = errors.Join(err, os.RemoveAll(path))
		}
	}
	const cover = "/run/boot_id"
	return errors.Join(err, os.WriteFile(cover, []byte(uuid.NewUUID()+"\n"), 0o444),
		bind(cover, "/proc/sys/kernel/random/boot_id", unix.MS_RDONLY))
}
