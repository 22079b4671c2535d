package harness

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/podstall/podstall/harness/internal/cluster"
	"github.com/podstall/podstall/scenarios"
)

// collapse fits cases to a cluster that podstall cannot configure. Those that
// differ only in what cannot be set become one, and every name loses the parts
// that would claim a version or setting that did not run.
func collapse(cases []scenarios.Case) (collapsed []scenarios.Case, warning string) {
	var groups [][]scenarios.Case
	for _, c := range cases {
		// Cases that were alike from the start were meant to be repeats.
		i := slices.IndexFunc(groups, func(group []scenarios.Case) bool {
			return sameJSON(settable(group[0].Scenario), settable(c.Scenario)) &&
				!sameJSON(group[0].Scenario, c.Scenario)
		})
		if i < 0 {
			i, groups = len(groups), append(groups, nil)
		}
		groups[i] = append(groups[i], c)
	}
	for _, group := range groups {
		base := cmp.Or(commonName(group), cluster.Existing)
		name := base
		for n := 2; slices.ContainsFunc(collapsed, func(c scenarios.Case) bool { return c.Name == name }); n++ {
			name = fmt.Sprintf("%s_%d", base, n)
		}
		collapsed = append(collapsed, scenarios.Case{Name: name, Scenario: settable(group[0].Scenario)})
	}
	warning = "an existing cluster keeps its own versions, nodes and settings; podstall records the versions that it finds"
	if len(collapsed) < len(cases) {
		warning += fmt.Sprintf(", and runs %d variants as %d", len(cases), len(collapsed))
	}
	return collapsed, warning
}

func settable(s scenarios.Scenario) scenarios.Scenario {
	s.Cluster = scenarios.Cluster{NodeSelector: s.Cluster.NodeSelector}
	return s
}

// commonName keeps the labels that all of a group's names have, but for versions.
func commonName(group []scenarios.Case) string {
	c := group[0].Scenario.Cluster
	labels := slices.DeleteFunc(strings.Split(group[0].Name, ","), func(label string) bool {
		value, _, _ := strings.Cut(label[strings.LastIndex(label, "=")+1:], "_")
		return slices.Contains([]scenarios.Version{c.Kubernetes, c.Kubelet, c.Containerd}, scenarios.Version(value)) ||
			slices.ContainsFunc(group, func(other scenarios.Case) bool { return !slices.Contains(strings.Split(other.Name, ","), label) })
	})
	return strings.Join(labels, ",")
}
