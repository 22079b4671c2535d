package kind

import (
	"context"
	"fmt"
	"runtime"
	"strings"

	"github.com/podstall/podstall/harness/internal/cluster"
	"github.com/podstall/podstall/internal/words"
)

// These are roughly what a cluster needs from its host. With less than its idle nodes need, a
// cluster fails in ways that look like slow pods.
const (
	controlPlaneMemory = 1 << 30
	workerMemory       = 256 << 20
	podMemory          = 12 << 20

	inotifyInstancesPerNode = 24
	inotifyWatchesPerNode   = 4096
)

const installEngine = "install Docker or Podman, start it, and let this user reach it"

// Doctor checks this machine for a cluster of a control plane and three workers.
func Doctor(ctx context.Context) []cluster.Finding {
	const nodes = 4
	h, err := findHost(ctx)
	if err != nil {
		found := strings.ReplaceAll(err.Error(), "\n", "; ")
		return []cluster.Finding{{Name: "container engine", Found: found, Fix: installEngine}}
	}
	found := cluster.Finding{Name: "container engine", Found: fmt.Sprintf("%s %s", h.engine, h.version)}
	checks := append([]cluster.Finding{found}, h.checks(nodes)...)
	instances, instancesErr := cluster.Sysctl("fs/inotify/max_user_instances")
	watches, watchesErr := cluster.Sysctl("fs/inotify/max_user_watches")
	if instancesErr != nil || watchesErr != nil {
		return append(checks, cluster.Finding{Name: "inotify limits", Found: "a run checks them inside the engine"})
	}
	return append(checks, inotifyLimits{instances, watches}.check(nodes))
}

// checks returns the requirements that a host must meet to run a cluster of idle nodes.
func (h host) checks(nodes int) []cluster.Finding {
	return []cluster.Finding{h.checkPlatform(runtime.GOARCH), h.checkMode(), h.checkMemory(nodes, 0)}
}

func (h host) checkPlatform(ownArch string) cluster.Finding {
	c := cluster.Finding{Name: "engine's platform", Found: h.os + "/" + h.arch}
	switch {
	case h.os != "linux":
		c.Fix = "switch the engine to Linux containers"
	case h.arch != ownArch:
		c.Found += ", but podstall is built for " + ownArch
		c.Fix = "times measured under emulation are wrong; use an engine and a podstall that both match the processor"
	}
	return c
}

// checkMode checks kind's requirements for a rootless engine, and says which releases the engine can run.
func (h host) checkMode() cluster.Finding {
	const guide = " (https://kind.sigs.k8s.io/docs/user/rootless/), or use a rootful engine"
	c := cluster.Finding{Name: "engine's mode"}
	switch {
	case h.rootless && !h.cgroupV2:
		c.Found, c.Fix = "rootless, on cgroup v1", "boot with cgroup v2"+guide
	case h.undelegated:
		c.Found = "rootless, without the memory, pids and cpu controllers"
		c.Fix = "have systemd delegate them with Delegate=yes" + guide
	case h.rootless:
		c.Found = "rootless, so Kubernetes 1.22 and later"
	case h.cgroupV2:
		c.Found = "rootful, on cgroup v2, so Kubernetes 1.19 and later"
	default:
		c.Found = "rootful, on cgroup v1, so Kubernetes 1.21 and later"
	}
	return c
}

func (h host) checkMemory(nodes, pods int) cluster.Finding {
	c := cluster.Finding{Name: "engine's memory", Found: words.Bytes(h.memory)}
	if need := controlPlaneMemory + int64(nodes-1)*workerMemory + int64(pods)*podMemory; h.memory < need {
		c.Fix = "give the engine " + words.Bytes(need) +
			" or more (Docker Desktop: Settings, Resources; Podman: podman machine set --memory)"
	}
	return c
}

type inotifyLimits struct{ instances, watches int }

// check counts all nodes against one limit, as they all run as the same root.
func (l inotifyLimits) check(nodes int) cluster.Finding {
	c := cluster.Finding{Name: "inotify limits", Found: fmt.Sprintf("%d instances, %d watches", l.instances, l.watches)}
	instances, watches := nodes*inotifyInstancesPerNode, nodes*inotifyWatchesPerNode
	if l.instances < instances || l.watches < watches {
		c.Fix = fmt.Sprintf("on the engine's host, run sysctl "+
			"fs.inotify.max_user_instances=%d fs.inotify.max_user_watches=%d",
			max(512, instances, l.instances), max(524288, watches, l.watches))
	}
	return c
}
