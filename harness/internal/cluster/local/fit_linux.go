package local

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"

	"golang.org/x/sys/unix"
	kubeletv1beta1 "k8s.io/kubelet/config/v1beta1"

	"github.com/podstall/podstall/harness/internal/cluster"
	"github.com/podstall/podstall/harness/internal/cluster/local/cgroups"
	"github.com/podstall/podstall/scenarios"
)

// capacity is how much of this machine a cluster may use.
type capacity struct {
	memoryBytes   int64
	tasks, mounts int
}

// measureCapacity reserves a quarter of the memory and half of the process IDs for the host, or podstall's container.
func measureCapacity() (capacity, error) {
	var info unix.Sysinfo_t
	pids, pidsErr := cluster.Sysctl("kernel/pid_max")
	threads, threadsErr := cluster.Sysctl("kernel/threads-max")
	mounts, mountsErr := cluster.Sysctl("fs/mount-max")
	err := errors.Join(unix.Sysinfo(&info), pidsErr, threadsErr, mountsErr)
	memory := min(float64(info.Totalram)*float64(info.Unit), cgroups.OwnLimits().Memory)
	return capacity{int64(memory) / 4 * 3, min(pids, threads) / 2, mounts}, err
}

// checkFit refuses a scenario that would certainly measure this machine's limits instead of
// Kubernetes, and warns about one that might.
func checkFit(s *scenarios.Scenario, r capacity) (warnings []string, err error) {
	counts, nodes := s.Counts(), max(1, s.Cluster.Nodes)

	// The scenario is valid, so this fails only when there are no settings.
	var kubelet kubeletv1beta1.KubeletConfiguration
	_ = json.Unmarshal(s.Cluster.KubeletConfig, &kubelet)
	if maxPods := int(cmp.Or(kubelet.MaxPods, 110)); counts.Pods > nodes*maxPods {
		warnings = append(warnings, fmt.Sprintf("%d pods do not fit on %d node(s) of %d pods each; "+
			"raise cluster.nodes or cluster.kubeletConfig.maxPods", counts.Pods, nodes, maxPods))
	}
	// A starting container copies its node's mount table and adds its own.
	if perNode := counts.Mounts / nodes; perNode > r.mounts*9/10 {
		return nil, cluster.Refuse("%d mounts a node are too many for fs.mount-max, which is %d; raise cluster.nodes",
			perNode, r.mounts)
	}
	// Rough sizes of the control plane, a node, a pod's shim and a mount; an
	// object is held by etcd, the API server, the controllers and the kubelet.
	const mib = 1 << 20
	memory := 600*mib + int64(nodes)*150*mib + int64(counts.Pods)*12*mib + int64(counts.Mounts)*mib/16 + 6*counts.Bytes
	if memory > r.memoryBytes {
		warnings = append(warnings, fmt.Sprintf("the cluster needs about %d MiB of memory but may use only %d MiB; "+
			"use fewer pods or objects", memory/mib, r.memoryBytes/mib))
	}
	return warnings, nil
}
