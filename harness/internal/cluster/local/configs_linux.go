package local

import (
	"fmt"
	"path"

	"github.com/podstall/podstall/harness/internal/cluster"
	"github.com/podstall/podstall/harness/internal/cluster/addon"
	"github.com/podstall/podstall/harness/release"
	kindconfigs "github.com/podstall/podstall/kind-configs"
	"github.com/podstall/podstall/scenarios"
)

// kubeletConfig is written as JSON and not from the Go type, which would add
// fields that old kubelets reject. Rate limits, caches and periods keep each
// release's defaults: they are what is measured.
//
// Any valid client certificate is authorized. Webhook authorization would make podstall's own
// scrapes use the kubelet's rate limiter.
func kubeletConfig(t release.Traits, settings scenarios.Patch) ([]byte, error) {
	config := fmt.Appendf(nil, `{
		"apiVersion": "kubelet.config.k8s.io/v1beta1", "kind": "KubeletConfiguration",
		"authentication": {"anonymous": {"enabled": false}, "webhook": {"enabled": false},
			"x509": {"clientCAFile": %q}},
		"authorization": {"mode": "AlwaysAllow"},
		"tlsCertFile": %q, "tlsPrivateKeyFile": %q,
		"cgroupDriver": "cgroupfs", "failSwapOn": false, "oomScoreAdj": 0,
		"makeIPTablesUtilChains": false,
		"clusterDNS": [%q], "clusterDomain": "cluster.local", "resolvConf": %q,
		"evictionHard": {"memory.available": "100Mi"}, "imageGCHighThresholdPercent": 100
	}`, addon.CAFile, addon.CertFile, addon.KeyFile, addon.DNSIP, resolvConfFile)
	if t.RefusesCgroupV1 {
		return cluster.Merge(config, scenarios.Patch(`{"failCgroupV1": false}`), settings)
	}
	return cluster.Merge(config, settings)
}

// containerdConfig turns off the features that need more access to the host than a machine has.
func containerdConfig(snapshotter string, patches ...scenarios.Patch) ([]byte, error) {
	config, err := cluster.Merge(fmt.Appendf(nil, `{
		"version": 2,
		"disabled_plugins": ["io.containerd.internal.v1.opt", "io.containerd.snapshotter.v1.aufs"],
		"plugins": {"io.containerd.grpc.v1.cri": {
			"sandbox_image": %q,
			"restrict_oom_score_adj": true, "disable_apparmor": true, "disable_hugetlb_controller": true,
			"containerd": {"snapshotter": %q},
			"cni": {"bin_dir": %q, "conf_dir": %q}
		}}
	}`, cluster.Image, snapshotter, addon.BinDir, cniConfigDir), patches...)
	if err != nil {
		return nil, err
	}
	return kindconfigs.TOML(config)
}

func cniConfig(index int, addons []addon.Addon) []byte {
	var before []byte
	for _, a := range addons {
		if a.NetworkPlugin != nil {
			before = fmt.Appendf(before, `{"type": %q}, `, path.Base(addon.Program(a.Name)))
		}
	}
	return fmt.Appendf(nil, `{"cniVersion": "0.3.1", "name": "pods", "plugins": [%s{
		"type": "bridge", "bridge": "cni0", "isDefaultGateway": true,
		"ipam": {"type": "host-local", "subnet": %q}
	}]}`, before, podSubnet(index))
}
