package binaries

import (
	"slices"

	"github.com/podstall/podstall/harness/internal/cluster"
)

// A Component is a set of programs that are released together.
type Component string

// The components.
const (
	Kubernetes Component = "kubernetes"
	Containerd Component = "containerd"
	Etcd       Component = "etcd"
	Runc       Component = "runc"
	CNI        Component = "cni"
	Busybox    Component = "busybox"
)

// A recipe says what a component consists of, whatever its source.
type recipe struct {
	// programs are all in every release. A folder may hold only some.
	programs []string
	// versionArgs make a program print its version. Nil if none does.
	versionArgs []string
	// preferred is the default version. It is pinned so that two machines
	// measure the same thing.
	preferred string
	// oldestStandIn is the oldest version that may serve as the default where
	// no source has the preferred one. Empty allows no stand-in.
	oldestStandIn string
}

var recipes = map[Component]recipe{
	Kubernetes: {
		programs:    []string{"kubelet", "kube-apiserver", "kube-controller-manager", "kube-scheduler", "kube-proxy", "kubeadm"},
		versionArgs: []string{"--version"},
	},
	Containerd: {
		programs:    []string{"containerd", "containerd-shim-runc-v2", "ctr"},
		versionArgs: []string{"--version"},
		preferred:   cluster.DefaultContainerd,
	},
	// Before 3.5.13, recent API servers close a watch that names no resource version.
	Etcd:    {programs: []string{"etcd"}, versionArgs: []string{"--version"}, preferred: "3.5.16", oldestStandIn: "3.5.13"},
	Runc:    {programs: []string{"runc"}, versionArgs: []string{"--version"}, preferred: "1.1.5", oldestStandIn: "1.1.0"},
	CNI:     {programs: []string{"bridge", "host-local", "loopback"}, preferred: "1.1.1", oldestStandIn: "1.0.0"},
	Busybox: {programs: []string{"busybox"}, versionArgs: []string{"--help"}, preferred: "1.35.0"},
}

// Programs names the programs in each of the component's releases.
func (c Component) Programs() []string { return slices.Clone(recipes[c].programs) }
