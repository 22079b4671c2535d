package local

import (
	"cmp"
	"context"
	"net"
	"slices"

	"github.com/podstall/podstall/harness/internal/cluster"
	"github.com/podstall/podstall/harness/internal/cluster/addon"
	"github.com/podstall/podstall/harness/internal/cluster/local/machine"
	"github.com/podstall/podstall/harness/internal/fault"
	"github.com/podstall/podstall/harness/internal/neighbour"
	"github.com/podstall/podstall/scenarios"
)

// addons lists all that a scenario can add to a cluster.
func addons() []addon.Addon {
	// These replace what a local cluster lacks: a load balancer before its API
	// servers, kube-proxy, and cluster DNS.
	standIns := []addon.Addon{
		{Name: "api-balancer", AskedBy: askForBalancer, Serve: serveBalancer},
		{Name: "services", AskedBy: askForServices, Serve: serveServices},
	}
	return slices.Concat(fault.Addons(), standIns, neighbour.Addons())
}

// Needs lists the parts of a scenario that only this provider can carry out.
func Needs(s *scenarios.Scenario) (needs []cluster.Need) {
	add := func(asked bool, field, to string) {
		if asked {
			needs = append(needs, cluster.Need{Field: field, To: to, Providers: []string{cluster.Local}})
		}
	}
	for _, a := range addon.Wanted(addons(), s) {
		add(a.To != "", a.AskedBy(s), a.To)
	}
	add(s.Cluster.APIServers > 1, "cluster.apiServers", "run several API servers")
	add(s.Cluster.CacheTTL > 0, "cluster.cacheTTL", "set a node's cache lifetime")
	add(askForStaticPods(s) != "", askForStaticPods(s), "run static pods")
	add(s.Cluster.CSIRepublish, "cluster.csiRepublish", "set a CSI driver's requiresRepublish")
	return needs
}

// serviceAddressTaken reports whether an addon answers at the API's service address. If none
// does, the one API server listens on every address, and so on that one too.
func serviceAddressTaken(s *scenarios.Scenario) bool {
	return askForBalancer(s) != "" || hasAPIFault(s)
}

func hasAPIFault(s *scenarios.Scenario) bool { return fault.AskedBy(scenarios.TargetAPI)(s) != "" }

func askForStaticPods(s *scenarios.Scenario) string {
	return addon.First("batches[%d].kind", s.Batches, func(b scenarios.Batch) bool {
		return b.Kind == scenarios.KindStaticPod
	})
}

// askForServices relies on the fact that only manifests can create a Service with endpoints.
func askForServices(s *scenarios.Scenario) string {
	if len(s.Manifests) > 0 {
		return "manifests"
	}
	return ""
}

// askForBalancer finds a field that needs port 443 on a second address: for another API server, or for a Service.
func askForBalancer(s *scenarios.Scenario) string {
	if hasAPIFault(s) {
		return "" // That fault's proxy balances too.
	}
	if s.Cluster.APIServers > 1 {
		return "cluster.apiServers"
	}
	return cmp.Or(askForServices(s), fault.AskedBy(scenarios.TargetEtcd)(s))
}

func serveBalancer(_ context.Context, env *addon.Env) error {
	listener, err := env.Listen("tcp", addon.APIService)
	if err != nil {
		return err
	}
	machine.Relay(listener, func(client net.Addr) (net.Conn, error) {
		conn, _, err := env.DialAPIServer(client)
		return conn, err
	})
	return nil
}
