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
func Doctor(context.Context) []cluster.Finding {
	return []cluster.Finding{checkRoot(), checkCgroups(), checkMountProgram(), checkScratch()}
}

// Usable returns the reason why the provider cannot run here, if there is one.
func Usable() error {
	if err := cluster.Require(Doctor(context.Background())...); err != nil {
		return cluster.Refuse("the local provider cannot run: %w", err)
	}
	return nil
}

func checkRoot() cluster.Finding {
	check := cluster.Finding{Name: "root", Found: "yes"}
	var held [2]unix.CapUserData
	header := &unix.CapUserHeader{Version: unix.LINUX_CAPABILITY_VERSION_3}
	const needed = 1<<unix.CAP_SYS_ADMIN | 1<<unix.CAP_NET_ADMIN
	if os.Geteuid() != 0 {
		check.Found = "it needs root, as a real kubelet mounts volumes and makes cgroups and network interfaces"
		check.Fix = "run podstall with sudo, or use --provider kind"
	} else if err := unix.Capget(header, &held[0]); err != nil || held[0].Effective&needed != needed {
		check.Found = "root lacks CAP_SYS_ADMIN or CAP_NET_ADMIN here, which namespaces need"
		check.Fix = "run podstall outside this container, or make the container privileged"
	}
	return check
}

func checkCgroups() cluster.Finding {
	check := cluster.Finding{Name: "cgroups", Found: "v1"}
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

func checkMountProgram() cluster.Finding {
	path, err := exec.LookPath("mount")
	if err != nil {
		return cluster.Finding{Name: "mount", Found: "the kubelet needs mount(8)", Fix: "install util-linux"}
	}
	return cluster.Finding{Name: "mount", Found: path}
}

func checkScratch() cluster.Finding {
	const needed = 256 << 20
	check := cluster.Finding{Name: "scratch space"}
	free, err := cluster.FreeBytes(scratchRoot())
	if check.Found = fmt.Sprintf("%d MiB free in %s", free>>20, scratchRoot()); err != nil {
		check.Found = err.Error()
	}
	if free < needed {
		check.Fix = fmt.Sprintf("set PODSTALL_SCRATCH to a folder with %d MiB free", needed>>20)
	}
	return check
}
