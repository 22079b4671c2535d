package local

import (
	"context"
	"net"

	"github.com/podstall/podstall/harness/internal/cluster/addon"
	"github.com/podstall/podstall/harness/internal/cluster/local/machine"
	"github.com/podstall/podstall/harness/internal/fault"
	"github.com/podstall/podstall/scenarios"
)

// standIns replace what a local cluster lacks: a load balancer before its API
// servers, kube-proxy, and cluster DNS.
func standIns() []addon.Addon {
	return []addon.Addon{
		{Name: "api-balancer", AskedBy: askForBalancer, Serve: serveBalancer},
		{Name: "services", AskedBy: askForServices, Serve: serveServices},
	}
}

// serviceAddressTaken reports whether an addon answers at the API's service address. If none
// does, the one API server listens on every address, and so on that one too.
func serviceAddressTaken(s *scenarios.Scenario) bool {
	return askForBalancer(s) != "" || fault.AskedBy(scenarios.TargetAPI)(s) != ""
}

// Only manifests can bring a Service that leads anywhere.
func askForServices(s *scenarios.Scenario) string {
	if len(s.Manifests) > 0 {
		return "manifests"
	}
	return ""
}

// askForBalancer finds what else wants port 443: another API server, or a Service.
func askForBalancer(s *scenarios.Scenario) string {
	switch {
	case fault.AskedBy(scenarios.TargetAPI)(s) != "":
		return "" // That fault's proxy balances too.
	case s.Cluster.APIServers > 1:
		return "cluster.apiServers"
	case len(s.Manifests) > 0:
		return askForServices(s)
	}
	return fault.AskedBy(scenarios.TargetEtcd)(s)
}

func serveBalancer(_ context.Context, env *addon.Env) error {
	listener, err := net.Listen("tcp", net.JoinHostPort(addon.APIServiceIP, addon.APIPort))
	if err != nil {
		return err
	}
	if err := env.Ready(); err != nil {
		return err
	}
	machine.Relay(listener, func(client net.Addr) (net.Conn, error) {
		conn, _, err := env.DialAPIServer(client)
		return conn, err
	})
	return nil
}
