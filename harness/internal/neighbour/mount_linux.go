package neighbour

import (
	"errors"
	"os"

	"golang.org/x/sys/unix"
)

// bind does nothing the second time, as the kubelet may repeat any call.
func bind(source, target string) error {
	from, err := os.Stat(source)
	if err != nil {
		return err
	}
	if to, err := os.Stat(target); err == nil && os.SameFile(from, to) {
		return nil
	}
	return mount(source, target, "", unix.MS_BIND)
}

func mountMemory(target string) error { return mount("tmpfs", target, "tmpfs", 0) }

// setReadOnly changes one mount, and no other mount of the same files.
func setReadOnly(target string, readOnly bool) error {
	var flags uintptr = unix.MS_REMOUNT | unix.MS_BIND
	if readOnly {
		flags |= unix.MS_RDONLY
	}
	return mount("", target, "", flags)
}

func mount(source, target, fsType string, flags uintptr) error {
	if err := os.MkdirAll(target, 0o750); err != nil {
		return err
	}
	return os.NewSyscallError("mount", unix.Mount(source, target, fsType, flags, ""))
}

// unmount accepts a target that is not mounted, or not there.
func unmount(target string) error {
	err := unix.Unmount(target, 0)
	if errors.Is(err, unix.EINVAL) || errors.Is(err, unix.ENOENT) {
		return nil
	}
	return os.NewSyscallError("umount", err)
}
