package local

import (
	"net/netip"
	"strconv"

	"github.com/podstall/podstall/harness/internal/cluster/addon"
)

// Places inside a machine.
const (
	tokenKeyFile = addon.Dir + "/service-account.key"

	kubeletConfigFile    = addon.Dir + "/kubelet.json"
	containerdConfigFile = addon.Dir + "/containerd.toml"
	resolvConfFile       = addon.Dir + "/resolv.conf"
	imageFile            = addon.Dir + "/image.tar"
	cniConfigDir         = addon.Dir + "/cni"

	kubernetesBin = addon.Dir + "/bin/kubernetes"
	etcdBin       = addon.Dir + "/bin/etcd"
	containerdBin = addon.Dir + "/bin/containerd"
	runcBin       = addon.Dir + "/bin/runc"
	cniBin        = addon.Dir + "/bin/cni"
)

const (
	kubeletPort   = "10250"
	serviceSubnet = "10.96.0.0/16"
	allPodSubnets = "10.128.0.0/12"
	// machineBits is the prefix length of the machines' own network.
	machineBits = 16
	// maxNodes is what the addresses have room for.
	maxNodes = 250
)

func nodeName(index int) string { return "node-" + strconv.Itoa(index+1) }

// kubeconfigFile is a component's own.
func kubeconfigFile(component string) string { return addon.Dir + "/" + component + ".kubeconfig" }

func podSubnet(index int) netip.Prefix {
	return netip.PrefixFrom(netip.AddrFrom4([4]byte{10, byte(128 + index/16), byte(index % 16 * 16), 0}), 20)
}
