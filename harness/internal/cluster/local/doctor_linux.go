package local

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"

	"golang.org/x/sys/unix"

	"github.com/podstall/podstall/harness/internal/cluster"
	"github.com/podstall/podstall/harness/internal/cluster/local/cgroups"
)

// Doctor checks what the provider needs of this machine.
func Doctor(context.Context) []cluster.Check {
	return []cluster.Check{checkRoot(), checkCgroups(), checkMountProgram(), checkScratch()}
}

// Usable returns the reason why the provider cannot run here, if there is one.
func Usable() error {
	for _, check := range Doctor(context.Background()) {
		if check.Fix != "" {
			return cluster.Refuse("the local provider cannot run: %s; %s", check.Found, check.Fix)
		}
	}
	return nil
}

func checkRoot() cluster.Check {
	check := cluster.Check{Name: "root", Found: "yes"}
	var held [2]unix.CapUserData
	const needed = 1<<unix.CAP_SYS_ADMIN | 1<<unix.CAP_NET_ADMIN
	if os.Geteuid() != 0 {
		check.Found = "it needs root, as a real kubelet mounts volumes and makes cgroups and network interfaces"
		check.Fix = "run podstall with sudo, or use --provider kind"
	} else if err := unix.Capget(&unix.CapUserHeader{Version: unix.LINUX_CAPABILITY_VERSION_3}, &held[0]); err != nil || held[0].Effective&needed != needed {
		check.Found = "root lacks CAP_SYS_ADMIN or CAP_NET_ADMIN here, which namespaces need"
		check.Fix = "run podstall outside this container, or make the container privileged"
	}
	return check
}

func checkCgroups() cluster.Check {
	check := cluster.Check{Name: "cgroups", Found: "v1"}
	if cgroups.Unified() {
		check.Found = "v2"
	}
	own, err := cgroups.Own()
	if err == nil && errors.Is(unix.Access(own[0].Path, unix.W_OK), unix.EROFS) {
		err = fmt.Errorf("%s is read-only", own[0].MountPoint)
	}
	if err != nil {
		check.Found, check.Fix = err.Error(), "mount the cgroup file systems writable at /sys/fs/cgroup"
	}
	return check
}

func checkMountProgram() cluster.Check {
	path, err := exec.LookPath("mount")
	if err != nil {
		return cluster.Check{Name: "mount", Found: "the kubelet runs mount(8), which is missing", Fix: "install util-linux"}
	}
	return cluster.Check{Name: "mount", Found: path}
}

func checkScratch() cluster.Check {
	const needed = 256 << 20
	check := cluster.Check{Name: "scratch space"}
	free, err := freeBytes(scratchRoot())
	if check.Found = fmt.Sprintf("%d MiB free in %s", free>>20, scratchRoot()); err != nil {
		check.Found = err.Error()
	}
	if free < needed {
		check.Fix = fmt.Sprintf("set PODSTALL_SCRATCH to a folder with %d MiB free", needed>>20)
	}
	return check
}
