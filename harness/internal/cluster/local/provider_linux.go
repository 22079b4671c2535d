package local

import (
	"context"
	"errors"
	"fmt"
	"runtime"

	"github.com/podstall/podstall/harness/internal/binaries"
	"github.com/podstall/podstall/harness/internal/cluster"
	"github.com/podstall/podstall/harness/internal/cluster/local/cgroups"
	"github.com/podstall/podstall/harness/internal/cluster/local/machine"
	"github.com/podstall/podstall/harness/internal/cluster/sleeper"
	"github.com/podstall/podstall/harness/results"
	"github.com/podstall/podstall/scenarios"
)

// Init must be called first in any program that starts local clusters.
func Init() { machine.Init() }

// New returns the provider.
func New(store *binaries.Store) cluster.Provider { return provider{store} }

type provider struct{ store *binaries.Store }

// A design is all that is the same in the clusters of one variant.
type design struct {
	spec          scenarios.Cluster
	parent        cgroups.Group
	serverTraits  cluster.Traits
	kubeletTraits cluster.Traits
	// nodeFiles are those that every node has alike.
	nodeFiles map[string][]byte

	kubernetes, kubelet, containerd, etcd, runc, cni binaries.Set
}

// A part is a set of programs that a design needs.
type part struct {
	set       *binaries.Set
	component binaries.Component
	version   scenarios.Version
	programs  []string
}

func (d *design) parts() []part {
	return []part{
		{&d.kubernetes, binaries.Kubernetes, d.spec.Kubernetes, []string{"kube-apiserver", "kube-controller-manager", "kube-scheduler"}},
		{&d.kubelet, binaries.Kubernetes, d.spec.KubeletVersion(), []string{kubeletName}},
		{&d.containerd, binaries.Containerd, d.spec.Containerd, []string{"containerd", "containerd-shim-runc-v2", "ctr"}},
		{&d.etcd, binaries.Etcd, "", []string{"etcd"}},
		{&d.runc, binaries.Runc, "", []string{"runc"}},
		{&d.cni, binaries.CNI, "", []string{"bridge", "host-local", "loopback"}},
	}
}

func (d *design) versions() results.Versions {
	return results.Versions{Kubernetes: d.kubernetes.Version, Kubelet: d.kubelet.Version, Containerd: d.containerd.Version}
}

func (p provider) Check(ctx context.Context, s *scenarios.Scenario) (outlook cluster.Outlook, err error) {
	if s.Cluster.Nodes > maxNodes {
		return outlook, cluster.Refusal{Err: fmt.Errorf("the local provider runs at most %d nodes; use --provider existing for more", maxNodes)}
	}
	d := design{spec: s.Cluster}
	for _, part := range d.parts() {
		release, cached, err := p.store.Resolve(ctx, part.component, part.version)
		if err != nil {
			return outlook, err
		}
		part.set.Version = release
		if !cached {
			outlook.Fetch = append(outlook.Fetch, fmt.Sprintf("%s %s", part.component, release))
		}
	}
	room, err := measureRoom()
	if err != nil {
		return outlook, err
	}
	outlook.Warnings, err = cluster.CheckVersions(d.versions(), cgroups.Unified())
	outlook.Warnings = append(outlook.Warnings, fitWarnings(s, room)...)
	if s.Cluster.KindConfig != "" {
		outlook.Warnings = append(outlook.Warnings, "cluster.kindConfig has no effect on the local provider")
	}
	if len(s.Cluster.NodeSelector) > 0 {
		outlook.Warnings = append(outlook.Warnings, "cluster.nodeSelector has no effect on the local provider")
	}
	return outlook, err
}

func (p provider) Prepare(ctx context.Context, s *scenarios.Scenario) (blueprint *cluster.Blueprint, err error) {
	if err := Usable(); err != nil {
		return nil, err
	}
	d := &design{spec: s.Cluster}
	if d.parent, err = cgroups.Parent(ctx); err != nil {
		return nil, err
	}
	blueprint = &cluster.Blueprint{Start: d.start}
	for _, part := range d.parts() {
		if *part.set, err = p.store.Get(ctx, part.component, part.version); err != nil {
			return nil, err
		}
		for _, program := range part.programs {
			binary, err := part.set.Binary(program)
			if err != nil {
				return nil, err
			}
			blueprint.Binaries = append(blueprint.Binaries, binary)
		}
	}
	blueprint.Versions = d.versions()
	if blueprint.KubeletConfig, err = cluster.KubeletSettings(s.Cluster); err != nil {
		return nil, err
	}
	return blueprint, d.configure(blueprint.KubeletConfig)
}

func (d *design) configure(kubeletSettings scenarios.Patch) error {
	var errs [5]error
	d.serverTraits, errs[0] = cluster.TraitsOf(d.kubernetes.Version)
	d.kubeletTraits, errs[1] = cluster.TraitsOf(d.kubelet.Version)
	d.nodeFiles = map[string][]byte{resolvConfFile: {}}
	d.nodeFiles[kubeletConfigFile], errs[2] = kubeletConfig(d.kubeletTraits, kubeletSettings)
	d.nodeFiles[containerdConfigFile], errs[3] = containerdConfig(snapshotter(), d.spec.ContainerdConfig)
	d.nodeFiles[sleeperFile], errs[4] = sleeper.Archive(runtime.GOARCH)
	return errors.Join(errs[:]...)
}
