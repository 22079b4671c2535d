package local

import (
	"context"
	"errors"
	"fmt"
	"runtime"

	"github.com/podstall/podstall/harness/internal/binaries"
	"github.com/podstall/podstall/harness/internal/cluster"
	"github.com/podstall/podstall/harness/internal/cluster/addon"
	"github.com/podstall/podstall/harness/internal/cluster/local/cgroups"
	"github.com/podstall/podstall/harness/internal/cluster/local/machine"
	"github.com/podstall/podstall/harness/release"
	"github.com/podstall/podstall/harness/results"
	"github.com/podstall/podstall/scenarios"
)

// Init must be called first in any program that starts local clusters.
func Init() {
	machine.Init()
	addon.Init(addons())
}

// New returns the provider.
func New(store *binaries.Store) cluster.Provider { return provider{store} }

type provider struct{ store *binaries.Store }

// A design holds what all clusters of one variant have in common.
type design struct {
	scenario          *scenarios.Scenario
	containerdVersion scenarios.Version
	servers           apiServers
	addons            []addon.Addon
	parent            cgroups.Group
	serverTraits      release.Traits
	kubeletTraits     release.Traits
	// nodeFiles are the files that are the same on every node.
	nodeFiles map[string][]byte

	kubernetes, kubelet, containerd, etcd, runc, cni, busybox binaries.Set
}

func (p provider) newDesign(ctx context.Context, s *scenarios.Scenario) (*design, error) {
	containerd, err := p.store.ContainerdFor(ctx, s.Cluster)
	return &design{
		scenario: s, containerdVersion: containerd, servers: planServers(s), addons: addon.Wanted(addons(), s),
	}, err
}

// answersHealthCheck reports whether answerHealthCheck can be used: the API
// server must be able to share its port, and be the one at the service address.
func (d *design) answersHealthCheck() bool {
	return d.serverTraits.SharesPort && !serviceAddressTaken(d.scenario)
}

// A part is a set of programs that a design needs.
type part struct {
	set       *binaries.Set
	component binaries.Component
	version   scenarios.Version
	programs  []string
}

func (d *design) parts() []part {
	controlPlane := []string{"kube-apiserver", controllerManagerName, schedulerName}
	return []part{
		{&d.kubernetes, binaries.Kubernetes, d.scenario.Cluster.Kubernetes, controlPlane},
		{&d.kubelet, binaries.Kubernetes, d.scenario.Cluster.KubeletVersion(), []string{kubeletName}},
		{&d.containerd, binaries.Containerd, d.containerdVersion, binaries.Containerd.Programs()},
		{&d.etcd, binaries.Etcd, d.scenario.Cluster.Etcd, []string{"etcd"}},
		{&d.runc, binaries.Runc, d.scenario.Cluster.Runc, []string{"runc"}},
		{&d.cni, binaries.CNI, "", binaries.CNI.Programs()},
		{&d.busybox, binaries.Busybox, "", binaries.Busybox.Programs()},
	}
}

func (d *design) versions() results.Versions {
	return results.Versions{
		Kubernetes: d.kubernetes.Version, Kubelet: d.kubelet.Version, Containerd: d.containerd.Version,
	}
}

func (p provider) Check(ctx context.Context, s *scenarios.Scenario) (outlook cluster.Outlook, err error) {
	if s.Cluster.Nodes > maxNodes {
		return outlook, cluster.Refuse("the local provider runs at most %d nodes; use --provider existing", maxNodes)
	}
	d, err := p.newDesign(ctx, s)
	if err != nil {
		return outlook, err
	}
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
	available, err := measureCapacity()
	if err != nil {
		return outlook, err
	}
	tight, err := checkFit(s, available)
	if err != nil {
		return outlook, err
	}
	outlook.Warnings, err = cluster.CheckVersions(d.versions(), cgroups.Unified())
	outlook.Warnings = append(outlook.Warnings, tight...)
	if len(s.Cluster.NodeSelector) > 0 {
		outlook.Warnings = append(outlook.Warnings, "cluster.nodeSelector has no effect on the local provider")
	}
	return outlook, err
}

func (p provider) Prepare(ctx context.Context, s *scenarios.Scenario) (blueprint *cluster.Blueprint, err error) {
	if err := Usable(); err != nil {
		return nil, err
	}
	d, err := p.newDesign(ctx, s)
	if err != nil {
		return nil, err
	}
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
	d.serverTraits, d.kubeletTraits = release.TraitsOf(d.kubernetes.Version), release.TraitsOf(d.kubelet.Version)
	d.nodeFiles = map[string][]byte{resolvConfFile: {}}
	var errs [4]error
	if askForStaticPods(d.scenario) != "" {
		// A kubelet that finds no folder at its start is slow to notice files in it.
		d.nodeFiles[staticPodDir+"/.keep"] = nil
		path := scenarios.Patch(`{"staticPodPath": "` + staticPodDir + `"}`)
		kubeletSettings, errs[3] = cluster.Merge(path, kubeletSettings)
	}
	d.nodeFiles[kubeletConfigFile], errs[0] = kubeletConfig(d.kubeletTraits, kubeletSettings)
	d.nodeFiles[containerdConfigFile], errs[1] = containerdConfig(snapshotter(), d.scenario.Cluster.ContainerdConfig)
	d.nodeFiles[imageFile], errs[2] = d.busybox.Image(runtime.GOARCH)
	return errors.Join(errs[:]...)
}
