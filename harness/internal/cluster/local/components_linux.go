package local

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/podstall/podstall/harness/internal/cluster/addon"
	"github.com/podstall/podstall/harness/internal/cluster/local/machine"
	"github.com/podstall/podstall/harness/release"
	"github.com/podstall/podstall/scenarios"
)

// The components' command lines, as pure functions of what was asked for.

type flags = scenarios.Flags

const (
	etcdURL               = "http://" + addon.Etcd
	kubeletName           = "kubelet"
	containerdName        = "containerd"
	schedulerName         = "kube-scheduler"
	controllerManagerName = "kube-controller-manager"
)

// process builds a command line from layers of flags, of which the last wins.
func process(dir, name string, layers ...flags) machine.Process {
	merged := flags{}
	for _, layer := range layers {
		maps.Copy(merged, layer)
	}
	p := machine.Process{Name: name, Args: []string{dir + "/" + name}, Env: environment()}
	for _, flag := range slices.Sorted(maps.Keys(merged)) {
		p.Args = append(p.Args, "--"+flag+"="+merged[flag])
	}
	return p
}

func environment() []string {
	const path = containerdBin + ":" + runcBin + ":/usr/sbin:/usr/bin:/sbin:/bin"
	return []string{"PATH=" + path, "TZ=UTC", "AWS_EC2_METADATA_DISABLED=true"}
}

func when(condition bool, f flags) flags {
	if condition {
		return f
	}
	return nil
}

func featureGates(c scenarios.Cluster) flags {
	var gates []string
	for _, name := range slices.Sorted(maps.Keys(c.FeatureGates)) {
		gates = append(gates, fmt.Sprintf("%s=%t", name, c.FeatureGates[name]))
	}
	return when(len(gates) > 0, flags{"feature-gates": strings.Join(gates, ",")})
}

// etcd listens on the control plane's own loopback, where no pod runs.
func (d *design) etcdDaemon() machine.Process {
	return process(etcdBin, "etcd", flags{
		"data-dir":              "/run/etcd",
		"listen-client-urls":    etcdURL,
		"advertise-client-urls": etcdURL,
		"listen-peer-urls":      "http://127.0.0.1:2380",
		// Even a single member waits for part of the election timeout before it serves.
		"heartbeat-interval": "20",
		"election-timeout":   "100",
		// Progress notifications keep idle watch caches fresh. kubeadm sets the same.
		release.EtcdProgressFlag(d.etcd.Version): "5s",
	})
}

func (d *design) apiServer(s server) machine.Process {
	p := process(kubernetesBin, "kube-apiserver", flags{
		"etcd-servers":             "http://" + s.etcd,
		"advertise-address":        s.ip,
		"secure-port":              addon.APIPort,
		"service-cluster-ip-range": serviceSubnet,
		"cert-dir":                 "/run/kubernetes",
		"tls-cert-file":            addon.CertFile,
		"tls-private-key-file":     addon.KeyFile,
		"client-ca-file":           addon.CAFile,
		"anonymous-auth":           "false",
		// The node authorizer is part of what is measured.
		"authorization-mode":               "Node,RBAC",
		"enable-admission-plugins":         "NodeRestriction",
		"allow-privileged":                 "true",
		"service-account-issuer":           "https://kubernetes.default.svc",
		"service-account-key-file":         tokenKeyFile,
		"service-account-signing-key-file": tokenKeyFile,
		"kubelet-certificate-authority":    addon.CAFile,
		"kubelet-client-certificate":       addon.CertFile,
		"kubelet-client-key":               addon.KeyFile,
		"kubelet-preferred-address-types":  "InternalIP",
	},
		// Without this flag, the API server also listens at the API's service address.
		when(serviceAddressTaken(d.scenario), flags{"bind-address": s.ip}),
		when(d.answersHealthCheck(), flags{"permit-port-sharing": "true"}),
		when(d.serverTraits.InsecurePorts, flags{"insecure-port": "0"}),
		featureGates(d.scenario.Cluster), d.scenario.Cluster.APIServerFlags)
	p.Name = s.name
	return p
}

func (d *design) controller(name string, own ...flags) machine.Process {
	return process(kubernetesBin, name, append([]flags{{
		"kubeconfig":   kubeconfigFile(name),
		"leader-elect": "false",
		"secure-port":  "0",
	}, when(d.serverTraits.InsecurePorts, flags{"port": "0"})}, own...)...)
}

func (d *design) controllerManager() machine.Process {
	return d.controller(controllerManagerName, flags{
		"root-ca-file":                     addon.CAFile,
		"service-account-private-key-file": tokenKeyFile,
		"flex-volume-plugin-dir":           "/var/lib/volume-plugins",
		// At the default of 20 requests a second, binding claims would take longer than most trials.
		"kube-api-qps":   "1000",
		"kube-api-burst": "1000",
	},
		// The TTL controller would reset a node's cache lifetime within seconds.
		when(d.scenario.Cluster.CacheTTL > 0, flags{"controllers": "*,-ttl"}))
}

func (d *design) containerdDaemon() machine.Process {
	p := process(containerdBin, containerdName, flags{"config": containerdConfigFile})
	for _, a := range d.addons {
		p.Env = append(p.Env, a.ContainerdEnv...)
	}
	return p
}

func importImage(archive string) machine.Process {
	p := process(containerdBin, "ctr", flags{"namespace": "k8s.io"})
	p.Args = append(p.Args, "images", "import", archive)
	return p
}

func (d *design) kubeletDaemon(index int) machine.Process {
	socket := addon.ContainerdSocket
	for _, a := range d.addons {
		socket = cmp.Or(a.RuntimeSocket, socket)
	}
	return process(kubernetesBin, kubeletName, flags{
		"config":                     kubeletConfigFile,
		"kubeconfig":                 kubeconfigFile(kubeletName),
		"node-ip":                    addon.NodeIP(index),
		"container-runtime-endpoint": "unix://" + socket,
		"volume-plugin-dir":          "/var/lib/volume-plugins",
	}, when(d.kubeletTraits.RemoteRuntimeFlag, flags{"container-runtime": "remote"}), d.scenario.Cluster.KubeletFlags)
}
