package machine

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"golang.org/x/sys/unix"
)

const restricted = unix.MS_NOSUID | unix.MS_NODEV | unix.MS_NOEXEC

// buildFileSystem turns the copy of the host's mount table into the machine's. Any failure stops
// the start, because everything that follows relies on the host being protected.
func buildFileSystem(config Config) error {
	// Until this is done, a mount here would appear on the host too.
	if err := mount("", "/", "", unix.MS_REC|unix.MS_PRIVATE, ""); err != nil {
		return err
	}
	if err := makeHostReadOnly(); err != nil {
		return err
	}
	if err := errors.Join(replace("/proc", "proc", restricted), replace("/sys", "sysfs", restricted)); err != nil {
		return err
	}
	if err := config.Cgroup.Mount(); err != nil {
		return err
	}
	if err := mountFolders(config); err != nil {
		return err
	}
	// The kubelet's mounts must reach the containers' namespaces.
	return errors.Join(
		mount("", "/run", "", unix.MS_SHARED, ""),
		mount("", "/var/lib", "", unix.MS_SHARED, ""),
		coverSysctls(),
		remount("/sys", unix.MS_RDONLY),
	)
}

func makeHostReadOnly() error {
	err := unix.MountSetattr(unix.AT_FDCWD, "/", unix.AT_RECURSIVE, &unix.MountAttr{Attr_set: unix.MOUNT_ATTR_RDONLY})
	if errors.Is(err, unix.ENOSYS) {
		// Before Linux 5.12 this can be done to one mount at a time only.
		return remount("/", unix.MS_RDONLY)
	}
	return os.NewSyscallError("mount_setattr", err)
}

// replace mounts a new file system at target. It unmounts the old one first, because the kubelet
// and runc read the mount table, and would find the host's cgroups there even if they were covered.
func replace(target, fsType string, flags uintptr) error {
	if err := unix.Unmount(target, unix.MNT_DETACH); err != nil {
		return fmt.Errorf("unmounting %s: %w", target, err)
	}
	return mount(fsType, target, fsType, flags, "")
}

func mountFolders(config Config) (err error) {
	type binding struct {
		source, target string
		flags          uintptr
	}
	bindings := []binding{
		{filepath.Join(config.Scratch, "lib"), "/var/lib", 0},
		{filepath.Join(config.Scratch, "log"), "/var/log", 0},
	}
	for target, source := range config.Folders {
		bindings = append(bindings, binding{source, target, unix.MS_RDONLY})
	}
	// A source may lie in a folder that is about to be covered, so hold each open.
	for i, b := range bindings {
		dir, openErr := os.Open(b.source)
		if openErr != nil {
			return openErr
		}
		defer func() { err = errors.Join(err, dir.Close()) }()
		bindings[i].source = fmt.Sprintf("/proc/self/fd/%d", dir.Fd())
	}
	if err := mount("tmpfs", "/run", "tmpfs", unix.MS_NOSUID, "mode=755"); err != nil {
		return err
	}
	// A flag may name a file in the host's /tmp, as anywhere else. What is written there stays inside.
	const layers = "lowerdir=/tmp,upperdir=/run/tmp/upper,workdir=/run/tmp/work"
	if err := errors.Join(
		os.MkdirAll("/run/tmp/upper", 0o755),
		os.MkdirAll("/run/tmp/work", 0o755),
		mount("overlay", "/tmp", "overlay", unix.MS_NOSUID, layers),
	); err != nil {
		return err
	}
	for _, b := range bindings {
		if err := errors.Join(os.MkdirAll(b.target, 0o755), bind(b.source, b.target, b.flags)); err != nil {
			return err
		}
	}
	return nil
}

// coverSysctls keeps the kubelet from changing the host. The kubelet requires six host-wide
// settings, so each is covered by a read-only file that already holds the required value.
func coverSysctls() error {
	const covers = "/run/sysctl"
	if err := errors.Join(
		os.Mkdir(covers, 0o700),
		bind("/proc/sys", "/proc/sys", unix.MS_RDONLY),
		bind("/proc/sys/net", "/proc/sys/net", 0),
	); err != nil {
		return err
	}
	for name, value := range map[string]string{
		"vm/overcommit_memory":      "1",
		"vm/panic_on_oom":           "0",
		"kernel/panic":              "10",
		"kernel/panic_on_oops":      "1",
		"kernel/keys/root_maxkeys":  "1000000",
		"kernel/keys/root_maxbytes": "25000000",
	} {
		cover := filepath.Join(covers, filepath.Base(name))
		if err := os.WriteFile(cover, []byte(value+"\n"), 0o644); err != nil {
			return err
		}
		// A kernel built without a setting has nothing to protect.
		if err := bind(cover, "/proc/sys/"+name, unix.MS_RDONLY); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return nil
}

func bind(source, target string, flags uintptr) error {
	if err := mount(source, target, "", unix.MS_BIND, ""); err != nil {
		return err
	}
	return remount(target, flags)
}

// remount changes this mount's flags, and never those of its file system.
func remount(target string, flags uintptr) error {
	return mount("", target, "", unix.MS_BIND|unix.MS_REMOUNT|flags, "")
}

func mount(source, target, fsType string, flags uintptr, data string) error {
	if err := unix.Mount(source, target, fsType, flags, data); err != nil {
		return fmt.Errorf("mounting %s: %w", target, err)
	}
	return nil
}
