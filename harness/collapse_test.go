package harness

import (
	"slices"
	"testing"

	"github.com/podstall/podstall/scenarios"
)

func TestCollapseClaimsNothingThatDidNotRun(t *testing.T) {
	for fields, want := range map[string][]string{
		`trials: 1`: {"existing"},
		`matrix: {cluster.kubernetes: [1.21.2, 1.34.3]}`:                                                                       {"existing"},
		`matrix: {cluster.kubernetes: [1.34.3, 1.34.3]}`:                                                                       {"existing", "existing_2"},
		`matrix: {cluster.kubeletConfig.kubeAPIQPS: [5, 50]}`:                                                                  {"existing"},
		`matrix: {cluster.kubernetes: [1.21.2, 1.34.3], batches.a.pods: [1, 2]}`:                                               {"pods=1", "pods=2"},
		`variants: [{name: old, set: {cluster.nodeSelector: {pool: a}}}, {name: new, set: {cluster.nodeSelector: {pool: b}}}]`: {"old", "new"},
	} {
		plan, err := scenarios.Parse("test", []byte("apiVersion: podstall/v1\nname: test\nbatches: [{name: a, pods: 1}]\n"+fields))
		if err != nil {
			t.Fatal(err)
		}
		cases, _ := collapse(plan.Cases)
		var names []string
		for _, c := range cases {
			names = append(names, c.Name)
			if c.Scenario.Cluster.Kubernetes != "" || c.Scenario.Cluster.KubeletConfig != nil {
				t.Errorf("%s: %s keeps %+v", fields, c.Name, c.Scenario.Cluster)
			}
		}
		if !slices.Equal(names, want) {
			t.Errorf("%s: got %q, want %q", fields, names, want)
		}
	}
}
