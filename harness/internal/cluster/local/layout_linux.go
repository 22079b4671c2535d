package local

import (
	"net/netip"
	"strconv"

	"github.com/podstall/podstall/harness/internal/cluster/addon"
)

// Places inside a machine.
const (
	configDir = addon.Dir

	caFile       = addon.CAFile
	certFile     = addon.CertFile
	keyFile      = addon.KeyFile
	tokenKeyFile = configDir + "/service-account.key"

	kubeletConfigFile    = configDir + "/kubelet.json"
	containerdConfigFile = configDir + "/containerd.toml"
	resolvConfFile       = configDir + "/resolv.conf"
	imageFile            = configDir + "/image.tar"
	cniConfigDir         = configDir + "/cni"
	containerdSocket     = addon.ContainerdSocket

	kubernetesBin = configDir + "/bin/kubernetes"
	etcdBin       = configDir + "/bin/etcd"
	containerdBin = configDir + "/bin/containerd"
	runcBin       = configDir + "/bin/runc"
	cniBin        = configDir + "/bin/cni"
)

const (
	kubeletPort   = "10250"
	serviceSubnet = "10.96.0.0/16"
	allPodSubnets = "10.128.0.0/12"
	// machineBits is the prefix length of the machines' own network.
	machineBits = 16
	// maxNodes is what the addresses below have room for.
	maxNodes = 250
)

// Every cluster has the same addresses, as no two share a network.

func nodeName(index int) string { return "node-" + strconv.Itoa(index+1) }

// kubeconfigFile is a component's own.
func kubeconfigFile(component string) string { return configDir + "/" + component + ".kubeconfig" }

func nodeAddress(index int) netip.Prefix {
	return netip.PrefixFrom(netip.AddrFrom4([4]byte{10, 250, 0, byte(index + 2)}), machineBits)
}

func podSubnet(index int) netip.Prefix {
	return netip.PrefixFrom(netip.AddrFrom4([4]byte{10, byte(128 + index/16), byte(index % 16 * 16), 0}), 20)
}
