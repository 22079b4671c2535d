package local

import (
	"slices"

	"github.com/podstall/podstall/harness/internal/cluster"
	"github.com/podstall/podstall/harness/internal/cluster/addon"
	"github.com/podstall/podstall/harness/internal/fault"
	"github.com/podstall/podstall/harness/internal/neighbour"
	"github.com/podstall/podstall/scenarios"
)

// addons lists all that a scenario can add to a cluster.
func addons() []addon.Addon {
	return slices.Concat(fault.Addons(), standIns(), neighbour.Addons())
}

// Needs lists the parts of a scenario that only this provider can carry out.
func Needs(s *scenarios.Scenario) []cluster.Need {
	needs := addon.Needs(addons(), s)
	if s.Cluster.APIServers > 1 {
		needs = append(needs, cluster.Need{Field: "cluster.apiServers", To: "run several API servers", Providers: []string{cluster.Local}})
	}
	if s.Cluster.CacheTTL > 0 {
		needs = append(needs, cluster.Need{Field: "cluster.cacheTTL", To: "set a node's cache lifetime", Providers: []string{cluster.Local}})
	}
	return needs
}
