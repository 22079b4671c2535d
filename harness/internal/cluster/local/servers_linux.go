package local

import (
	"net"
	"slices"

	"github.com/podstall/podstall/harness/internal/cluster"
	"github.com/podstall/podstall/harness/internal/cluster/addon"
	"github.com/podstall/podstall/scenarios"
)

// A server is one API server.
type server struct {
	name, ip, etcd string
}

func (s server) address() string { return net.JoinHostPort(s.ip, addon.APIPort) }

// apiServers says which API servers a cluster has, and how each is reached.
type apiServers struct {
	// shared are the scenario's, which its components use.
	shared []server
	// observer is the server that podstall itself uses. It is the first shared one, unless an etcd
	// fault applies to that.
	observer server
	// proxied is set if kubelets and controllers, like pods, connect through the addon at the API's service address.
	proxied bool
}

func planServers(s *scenarios.Scenario) apiServers {
	count := max(1, s.Cluster.APIServers)
	plan := apiServers{proxied: count > 1 || hasAPIFault(s)}
	for n := 1; n <= count; n++ {
		one := server{cluster.APIServer(n).Component, addon.APIServerIP(n), addon.Etcd}
		if slices.ContainsFunc(s.Faults, func(f scenarios.Injection) bool {
			return f.Target == scenarios.TargetEtcd && (f.Match.Server == 0 || f.Match.Server == n)
		}) {
			one.etcd = addon.EtcdProxy(n)
		}
		plan.shared = append(plan.shared, one)
	}
	if plan.observer = plan.shared[0]; plan.observer.etcd != addon.Etcd {
		plan.observer = server{"observer-apiserver", addon.APIServerIP(count + 1), addon.Etcd}
	}
	return plan
}

func (a apiServers) all() []server {
	if a.observer == a.shared[0] {
		return a.shared
	}
	return append(slices.Clone(a.shared), a.observer)
}

// clientAddress is where kubelets, controllers and the operator find the API.
func (a apiServers) clientAddress() string {
	if a.proxied {
		return addon.APIService
	}
	return a.shared[0].address()
}
