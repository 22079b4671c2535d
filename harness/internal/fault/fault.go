// Package fault injects a scenario's faults. A Schedule says which of them a
// call meets. The injectors on the wire are here, one file for each target;
// those that live in the kubelet's neighbours are in package neighbour.
package fault

import (
	"slices"

	"github.com/podstall/podstall/harness/internal/cluster/addon"
	"github.com/podstall/podstall/scenarios"
)

// Addons is the table of the injectors on the wire.
func Addons() []addon.Addon {
	api, etcd := AskedBy(scenarios.TargetAPI), AskedBy(scenarios.TargetEtcd)
	return []addon.Addon{
		{Name: "api-proxy", To: "disturb the way to the API server", AskedBy: api, Serve: serveAPI},
		{Name: "etcd-proxy", To: "disturb the way to etcd", AskedBy: etcd, Serve: serveEtcd},
	}
}

// AskedBy returns an addon.Addon.AskedBy that finds the first fault with a target
// and, if any are given, one of the calls.
func AskedBy(target scenarios.Target, calls ...string) func(*scenarios.Scenario) string {
	return func(s *scenarios.Scenario) string {
		return addon.First("faults[%d]", s.Faults, func(f scenarios.Injection) bool {
			return f.Target == target && (calls == nil || slices.Contains(calls, f.Match.Call))
		})
	}
}
