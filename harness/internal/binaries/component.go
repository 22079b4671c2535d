package binaries

import (
	"slices"

	"github.com/podstall/podstall/harness/release"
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
	// programs are part of every release. A user's own folder may hold only some of them.
	programs []string
	// versionArgs make a program print its version. Nil if none does.
	versionArgs []string
	// defaults are in order of preference.
	defaults []string
}

var recipes = map[Component]recipe{
	Kubernetes: {
		programs: []string{
			"kubelet", "kube-apiserver", "kube-controller-manager", "kube-scheduler", "kube-proxy", "kubeadm",
		},
		versionArgs: []string{"--version"},
	},
	Containerd: {
		programs:    []string{"containerd", "containerd-shim-runc-v2", "ctr"},
		versionArgs: []string{"--version"},
		defaults:    release.DefaultContainerd,
	},
	Etcd:    {[]string{"etcd"}, []string{"--version"}, release.DefaultEtcd},
	Runc:    {[]string{"runc"}, []string{"--version"}, release.DefaultRunc},
	CNI:     {[]string{"bridge", "host-local", "loopback"}, nil, release.DefaultCNI},
	Busybox: {[]string{"busybox"}, []string{"--help"}, []string{release.DefaultBusybox}},
}

// Programs names the programs in each of the component's releases.
func (c Component) Programs() []string { return slices.Clone(recipes[c].programs) }
