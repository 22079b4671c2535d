package kind

import (
	"bytes"
	"debug/elf"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"

	"sigs.k8s.io/kind/pkg/apis/config/v1alpha4"
	"sigs.k8s.io/yaml"

	"github.com/podstall/podstall/harness/internal/cluster"
	"github.com/podstall/podstall/harness/release"
	"github.com/podstall/podstall/harness/results"
	kindconfigs "github.com/podstall/podstall/kind-configs"
	"github.com/podstall/podstall/scenarios"
)

// The components, by the names of their programs.
const (
	etcd              = "etcd"
	apiServer         = "kube-apiserver"
	controllerManager = "kube-controller-manager"
	scheduler         = "kube-scheduler"
	kubelet           = "kubelet"
	containerd        = "containerd"
)

// At the default of 20 requests a second, binding claims would take longer than most trials. Leader
// election is off: there is one control plane, and under load a controller may miss its lease and exit.
const fasterControllers = `kind: ClusterConfiguration
controllerManager:
  extraArgs: {kube-api-qps: "1000", kube-api-burst: "1000", leader-elect: "false"}
scheduler:
  extraArgs: {leader-elect: "false"}
`

// Old kubelets need these flags, which a newer kubeadm no longer passes.
const remoteRuntime = `kind: %s
nodeRegistration:
  kubeletExtraArgs:
    container-runtime: remote
    container-runtime-endpoint: unix:///run/containerd/containerd.sock
`

// Debian's containerd looks elsewhere by default, and a node image relies on the default.
const pluginFolder = `[plugins."io.containerd.grpc.v1.cri".cni]
bin_dir = "/opt/cni/bin"
`

// kind chooses the cgroup driver by the image's release, and builds the image's
// containerd to match. A kubelet from before 1.24 gets the driver that kind gave it.
const (
	kubeletCgroupfs    = "kind: KubeletConfiguration\ncgroupDriver: cgroupfs\n"
	containerdCgroupfs = `[plugins."io.containerd.grpc.v1.cri".containerd.runtimes.runc.options]
SystemdCgroup = false
`
)

const allowCgroupV1 = "kind: KubeletConfiguration\nfailCgroupV1: false\n"

func clusterConfig(c scenarios.Cluster) (*v1alpha4.Cluster, error) {
	config, err := kindconfigs.Config(c, func(path string) (fs.File, error) { return os.Open(path) })
	if err != nil {
		return nil, cluster.Refusal{Err: err}
	}
	if _, err := kubeletSettings(config); err != nil {
		return nil, cluster.Refuse("cluster.kindConfig %s: %w", c.KindConfig, err)
	}
	return config, nil
}

// kubeletSettings returns all that a config sets on every kubelet. kind ignores
// a patch that matches nothing, so the settings must be read back.
func kubeletSettings(config *v1alpha4.Cluster) (scenarios.Patch, error) {
	settings, err := cluster.KubeletSettings(scenarios.Cluster{FeatureGates: config.FeatureGates})
	if err != nil {
		return nil, err
	}
	for i, text := range config.KubeadmConfigPatches {
		var header struct{ Kind string }
		patch, err := yaml.YAMLToJSON([]byte(text))
		if err == nil {
			err = json.Unmarshal(patch, &header)
		}
		if err == nil && header.Kind == "KubeletConfiguration" {
			settings, err = cluster.Merge(settings, patch)
		}
		if err != nil {
			return nil, fmt.Errorf("kubeadm patch %d: %w", i+1, err)
		}
	}
	return cluster.Merge(settings, scenarios.Patch(`{"kind": null, "apiVersion": null}`))
}

// A machine is one container of a cluster.
type machine struct {
	// suffix follows the cluster's name in the container's.
	suffix string
	// name is the node's, and the same in every trial.
	name                   string
	controlPlane, runsPods bool
}

// machines returns one machine for each of the config's nodes, in their order.
func machines(config *v1alpha4.Cluster) (all []machine) {
	if len(config.Nodes) == 1 {
		return []machine{{"-control-plane", "node-1", true, true}}
	}
	workers := 0
	for _, node := range config.Nodes {
		if node.Role == v1alpha4.ControlPlaneRole {
			all = append(all, machine{"-control-plane", cluster.ControlPlane, true, false})
			continue
		}
		workers++
		m := machine{fmt.Sprint("-worker", workers), fmt.Sprint("node-", workers), false, true}
		if workers == 1 {
			m.suffix = "-worker"
		}
		all = append(all, m)
	}
	return all
}

// adapt adds what podstall needs of any cluster, and what the swaps need.
func adapt(config *v1alpha4.Cluster, h host, base image, versions results.Versions, programs []program) error {
	traits, kubeadm := release.TraitsOf(versions.Kubelet), release.TraitsOf(base.holds.Kubernetes)
	patches := []string{fasterControllers}
	if kubeadm.SystemdCgroups && !traits.SystemdCgroups {
		patches = append(patches, kubeletCgroupfs)
		config.ContainerdConfigPatches = slices.Insert(config.ContainerdConfigPatches, 0, containerdCgroupfs)
	}
	if traits.RefusesCgroupV1 && !h.cgroupV2 {
		patches = append(patches, allowCgroupV1)
	}
	for _, kind := range []string{"InitConfiguration", "JoinConfiguration"} {
		if traits.RemoteRuntimeFlag {
			patches = append(patches, fmt.Sprintf(remoteRuntime, kind))
		}
		for i, m := range machines(config) {
			node := &config.Nodes[i]
			patch := fmt.Sprintf("kind: %s\nnodeRegistration: {name: %s}\n", kind, m.name)
			node.KubeadmConfigPatches = append(node.KubeadmConfigPatches, patch)
		}
	}
	for _, p := range programs {
		if p.Name == containerd {
			config.ContainerdConfigPatches = slices.Insert(config.ContainerdConfigPatches, 0, pluginFolder)
		}
		if path.Dir(p.destination) != controlPlaneDir {
			continue
		}
		if strings.Contains(strings.Join(config.KubeadmConfigPatches, "\n"), "extraVolumes") {
			return cluster.Refuse("cluster.kindConfig sets extraVolumes, which podstall needs to mount %s %s; "+
				"choose the version that the node image holds", p.Name, p.Version)
		}
		patch, err := mountPatch(p)
		if err != nil {
			return err
		}
		patches = append(patches, patch)
	}
	// These go first, so that the scenario's own settings win.
	config.KubeadmConfigPatches = append(patches, config.KubeadmConfigPatches...)
	return nil
}

// mountPatch mounts a program over the one with the same name in the control plane's pod.
func mountPatch(p program) (string, error) {
	keys := map[string]string{apiServer: "apiServer", controllerManager: "controllerManager", scheduler: "scheduler"}
	patch := fmt.Sprintf("kind: ClusterConfiguration\n%s:\n  extraVolumes:\n", keys[p.Name])
	mount := func(name, from, to string) {
		patch += fmt.Sprintf("  - {name: podstall-%s, hostPath: %q, mountPath: %q, readOnly: true}\n", name, from, to)
	}
	mount("program", p.destination, path.Join("/usr/local/bin", p.Name))
	// Those pods' images have no C library, which some builds load.
	loader, libraries, err := linkage(p.file)
	if loader != "" {
		mount("loader", loader, loader)
		mount("libraries", libraries, libraries)
	}
	return patch, err
}

// linkage returns a program's dynamic loader, if it has one, and the folder
// where a node keeps the libraries.
func linkage(program string) (loader, libraries string, err error) {
	file, err := elf.Open(program)
	if err != nil {
		return "", "", err
	}
	defer func() { err = errors.Join(err, file.Close()) }()
	libraries = "/lib/x86_64-linux-gnu"
	if file.Machine == elf.EM_AARCH64 {
		libraries = "/lib/aarch64-linux-gnu"
	}
	for _, segment := range file.Progs {
		if segment.Type == elf.PT_INTERP {
			name, err := io.ReadAll(segment.Open())
			return string(bytes.TrimRight(name, "\x00")), libraries, err
		}
	}
	return "", "", nil
}
