package local

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/podstall/podstall/harness/internal/cluster/local/machine"
	"github.com/podstall/podstall/harness/release"
	"github.com/podstall/podstall/scenarios"
)

// PODSTALL_UPDATE=1 rewrites the golden files.
func TestCommandLines(t *testing.T) {
	spec := scenarios.Cluster{
		FeatureGates:   map[string]bool{"WatchList": true, "InPlacePodVerticalScaling": false},
		KubeletFlags:   flags{"v": "4"},
		APIServerFlags: flags{"authorization-mode": "RBAC"},
	}
	for _, kubernetes := range []string{"1.21.2", "1.34.3"} {
		traits := release.TraitsOf(kubernetes)
		d := &design{scenario: &scenarios.Scenario{Cluster: spec}, serverTraits: traits, kubeletTraits: traits}
		d.etcd.Version = "3.4.23"
		var got strings.Builder
		for _, p := range []machine.Process{d.etcdDaemon(), d.apiServer(planServers(d.scenario).observer), d.controllerManager(), d.controller(schedulerName), d.containerdDaemon(), d.kubeletDaemon(1)} {
			fmt.Fprintln(&got, strings.Join(p.Args, "\n    "))
		}
		golden := "testdata/" + kubernetes + ".txt"
		if os.Getenv("PODSTALL_UPDATE") != "" {
			if err := os.WriteFile(golden, []byte(got.String()), 0o644); err != nil {
				t.Fatal(err)
			}
		}
		want, err := os.ReadFile(golden)
		if diff := cmp.Diff(string(want), got.String()); diff != "" {
			t.Errorf("%s: %v\n%s", golden, err, diff)
		}
	}
}

func TestContainerdPatchKeepsIntegersAndOurSettings(t *testing.T) {
	config, err := containerdConfig("overlayfs", scenarios.Patch(`{"plugins": {"io.containerd.grpc.v1.cri": {"max_concurrent_downloads": 7}}}`))
	if err != nil {
		t.Fatal(err)
	}
	for _, line := range []string{"version = 2\n", "max_concurrent_downloads = 7\n", "restrict_oom_score_adj = true\n"} {
		if !strings.Contains(string(config), line) {
			t.Errorf("no %q in:\n%s", line, config)
		}
	}
}

func TestCheckFit(t *testing.T) {
	small := capacity{memoryBytes: 4 << 30, mounts: 10000}
	for fields, want := range map[string]string{
		`batches: [{name: a, pods: 110}]`:                                            "",
		`batches: [{name: a, pods: 111}]`:                                            "maxPods",
		`batches: [{name: a, pods: 111}], cluster: {kubeletConfig: {maxPods: 250}}`:  "",
		`batches: [{name: a, pods: 50, secrets: {count: 300}}]`:                      "refused: 15000 mounts a node are too many for fs.mount-max",
		`batches: [{name: a, pods: 50, secrets: {count: 300}}], cluster: {nodes: 2}`: "",
		`batches: [{name: a, pods: 1}], cluster: {nodes: 40}`:                        "memory",
	} {
		plan, err := scenarios.Parse("test", []byte("{apiVersion: podstall/v1, name: test, "+fields+"}"))
		if err != nil {
			t.Fatal(err)
		}
		warnings, err := checkFit(&plan.Cases[0].Scenario, small)
		got := strings.Join(warnings, "\n")
		if err != nil {
			got = "refused: " + err.Error()
		}
		if (got == "") != (want == "") || !strings.Contains(got, want) {
			t.Errorf("%s: got %q, want %q", fields, got, want)
		}
	}
}
