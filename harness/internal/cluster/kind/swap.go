package kind

import (
	"cmp"
	"context"
	"path"
	"strings"

	"k8s.io/apimachinery/pkg/util/version"
	"sigs.k8s.io/kind/pkg/apis/config/v1alpha4"

	"github.com/podstall/podstall/harness/internal/binaries"
	"github.com/podstall/podstall/harness/internal/cluster"
	"github.com/podstall/podstall/harness/release"
	"github.com/podstall/podstall/harness/results"
	"github.com/podstall/podstall/scenarios"
)

// Where a node keeps programs. Those in controlPlaneDir are mounted over the
// ones in the control plane's own images.
const (
	kubeletDir      = "/usr/bin"
	containerdDir   = "/usr/local/bin"
	controlPlaneDir = "/kind/podstall"
)

// A swap replaces some programs of a node image with another version's.
type swap struct {
	component binaries.Component
	wanted    scenarios.Version
	dir       string
	names     []string

	// release is what the node will run.
	release *string
	cached  bool
}

// A program is one file of a swap, in the cache.
type program struct {
	results.Binary
	file, destination string
}

// chooseImage names the node image, and says what it is expected to hold.
func (p *Provider) chooseImage(ctx context.Context, e engine, c scenarios.Cluster,
	config *v1alpha4.Cluster) (image, error) {
	wanted, err := version.ParseSemantic(string(c.Kubernetes))
	if err != nil {
		resolved, _, err := p.Store.Resolve(ctx, binaries.Kubernetes, c.Kubernetes)
		if err != nil {
			return image{}, err
		}
		wanted = version.MustParseSemantic(resolved)
	}

	var named string
	for _, node := range config.Nodes {
		if named = cmp.Or(named, node.Image); node.Image != "" && node.Image != named {
			return image{}, cluster.Refuse("cluster.kindConfig names several images; use one, and set cluster.kubelet")
		}
	}
	ref := cmp.Or(p.Image, named)
	if strings.HasPrefix(ref, "-") {
		return image{}, cluster.Refuse("%q is not the name of an image", ref)
	}
	stock := ref == ""
	if stock {
		ref, wanted = release.NodeImage(wanted)
		if e == podman {
			// Podman assumes no registry, and would ask which to use.
			ref = "docker.io/" + ref
		}
	}
	holds := results.Versions{Kubernetes: wanted.String(), Kubelet: wanted.String()}
	return image{ref: ref, stock: stock, holds: holds}, nil
}

// chooseSwaps returns the versions that the cluster will run, and the swaps
// that it takes to get them out of the image.
func (p *Provider) chooseSwaps(ctx context.Context, c scenarios.Cluster, base image) (results.Versions, []swap, error) {
	versions := base.holds
	var swaps []swap
	controlPlane := []string{apiServer, controllerManager, scheduler}
	for _, part := range []swap{
		{binaries.Kubernetes, c.Kubernetes, controlPlaneDir, controlPlane, &versions.Kubernetes, false},
		{binaries.Kubernetes, c.KubeletVersion(), kubeletDir, []string{kubelet}, &versions.Kubelet, false},
		{binaries.Containerd, c.Containerd, containerdDir, binaries.Containerd.Programs(), &versions.Containerd, false},
	} {
		// Nothing is fetched for a version that the image already holds.
		held := *part.release
		if part.wanted == "" || strings.TrimPrefix(string(part.wanted), "v") == held {
			continue
		}
		var err error
		if *part.release, part.cached, err = p.Store.Resolve(ctx, part.component, part.wanted); err != nil {
			return versions, nil, err
		}
		if _, _, isFolder := part.wanted.Folder(); isFolder || *part.release != held {
			swaps = append(swaps, part)
		}
	}
	return versions, swaps, nil
}

// checkStock refuses a stock image that cannot start on the host, before it is pulled.
func (h host) checkStock(i image) error {
	traits := release.TraitsOf(i.holds.Kubernetes)
	switch {
	case traits.Minor == 0 || !i.stock:
	case !traits.CgroupV2:
		return cluster.Unsupported("Kubernetes 1.%d cannot run on kind: its kubelet needs cgroup v1, "+
			"where its node image is too old to start; choose 1.%d or later, or the local provider",
			traits.Minor, release.FirstNodeImageOnCgroupV1)
	case traits.Minor < release.FirstNodeImageOnCgroupV1 && h.engine != "" && !h.cgroupV2:
		return cluster.Unsupported("the node image of Kubernetes 1.%d is too old to start on cgroup v1, "+
			"which this engine has; choose 1.%d or later, or the local provider",
			traits.Minor, release.FirstNodeImageOnCgroupV1)
	}
	return nil
}

// checkVersions adds to the common checks what the image's kubeadm can set up.
func checkVersions(v results.Versions, base image, h host) ([]string, error) {
	warnings, err := cluster.CheckVersions(v, h.cgroupV2)
	kubeadm, node := release.TraitsOf(base.holds.Kubernetes), release.TraitsOf(v.Kubelet)
	switch {
	case err != nil:
		return nil, err
	case release.TraitsOf(v.Kubernetes).Minor != kubeadm.Minor:
		return nil, cluster.Refuse("the node image %s holds Kubernetes %s, and its kubeadm cannot set up %s; "+
			"add --kubernetes %[2]s (--kubelet may differ), or use the stock images",
			base.ref, base.holds.Kubernetes, v.Kubernetes)
	case kubeadm.RemoteRuntimeFlag && !node.RemoteRuntimeFlag:
		return nil, cluster.Unsupported("kubeadm %s passes --container-runtime, which kubelet %s no longer has; "+
			"choose a newer control plane, or the local provider",
			base.holds.Kubernetes, v.Kubelet)
	case kubeadm.PodInfraFlag && !node.PodInfraFlag:
		return nil, cluster.Unsupported("kubeadm %s passes --pod-infra-container-image, "+
			"which kubelet %s no longer has; choose a control plane of 1.35 or later, or --provider local",
			base.holds.Kubernetes, v.Kubelet)
	case h.rootless && (!kubeadm.Rootless || !node.Rootless):
		return nil, cluster.Unsupported("this %s engine is rootless, where Kubernetes before 1.22 cannot run; "+
			"choose later releases with --kubernetes and --kubelet, or use a rootful engine", h.engine)
	}
	return warnings, nil
}

func (p *Provider) fetch(ctx context.Context, swaps []swap) (programs []program, err error) {
	for _, s := range swaps {
		set, err := p.Store.Get(ctx, s.component, s.wanted)
		if err != nil {
			return nil, err
		}
		for _, name := range s.names {
			binary, err := set.Binary(name)
			if err != nil {
				return nil, err
			}
			programs = append(programs, program{binary, set.Path(name), path.Join(s.dir, name)})
		}
	}
	return programs, nil
}
