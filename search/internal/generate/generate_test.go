package generate_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/podstall/podstall/scenarios"
	"github.com/podstall/podstall/search/internal/generate"
)

func packsOf(t *testing.T, seed uint64, release scenarios.Version, around *scenarios.Scenario, n int) (packs []scenarios.Scenario) {
	t.Helper()
	g, err := generate.New(seed, around)
	if err != nil {
		t.Fatal(err)
	}
	for range n {
		pack, err := g.Next(scenarios.Cluster{Kubernetes: release})
		if err != nil {
			t.Fatal(err)
		}
		packs = append(packs, pack)
	}
	return packs
}

// runnable fails the test unless a scenario is valid and needs no host access.
func runnable(t *testing.T, s scenarios.Scenario) {
	t.Helper()
	plan, err := s.Plan()
	if err != nil {
		t.Fatal(err)
	}
	if asked := plan.HostAccess(); len(asked) > 0 {
		t.Fatalf("it needs host access: %v", asked)
	}
}

func TestPacksAreHarmlessAndCoverTheTables(t *testing.T) {
	traits := sets.New[string]()
	watched := 0
	for _, pack := range packsOf(t, 1, "1.34.3", nil, 7) {
		runnable(t, pack)
		if strings.Contains(string(pack.Cluster.KubeletConfig), `"Watch"`) {
			watched++
		}
		withObjects := 0
		for _, b := range pack.Batches {
			alone := generate.Alone(pack, b.Name)
			if runnable(t, alone); alone.Traits().HasAny("secrets", "configMaps", "pvcs", "serviceAccountToken", "pullSecrets") {
				withObjects++
			}
			traits = traits.Union(alone.Traits())
		}
		if len(pack.Batches) != generate.PackSize || withObjects < generate.PackSize/2 {
			t.Errorf("%d of %d cases use objects", withObjects, len(pack.Batches))
		}
	}
	const strategy = "cluster.configMapAndSecretChangeDetectionStrategy="
	for _, want := range strings.Fields(strategy + "Cache " + strategy + `Get reboot-node label-node
		restart-kubelet evict-pods delete-pods.force kind=StaticPod sidecar init container.stopAfter=never container.preStop
		secrets.mount=csi update-objects.secrets create-objects.configMaps fault.runtime.StartContainer fault.api.secrets`) {
		if !traits.Has(want) {
			t.Errorf("no case has %s", want)
		}
	}
	if watched < 2 {
		t.Errorf("%d of 7 packs use the strategy Watch", watched)
	}
	if traits.Has("cluster.maxPods") {
		t.Error("a case alone keeps the settings that only make room for a pack")
	}
}

func TestTheSeedAloneDecidesThePacks(t *testing.T) {
	want := packsOf(t, 5, "1.30.3", nil, 2)
	g, _ := generate.New(5, nil)
	first, _ := g.Next(scenarios.Cluster{Kubernetes: "1.30.3"})
	varied, err := g.Vary(first, []string{"case3", "case9"}, 1)
	if err != nil {
		t.Fatal(err)
	}
	runnable(t, varied)
	second, _ := g.Next(scenarios.Cluster{Kubernetes: "1.30.3"})
	if diff := cmp.Diff(want, []scenarios.Scenario{first, second}); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
	if cmp.Equal(want[0], packsOf(t, 6, "1.30.3", nil, 1)[0]) {
		t.Error("another seed gives the same pack")
	}
}

func TestCopiesOfOneCaseDoNotLaunchTogether(t *testing.T) {
	g, _ := generate.New(5, nil)
	pack := packsOf(t, 5, "1.34.3", nil, 1)[0]
	first := slices.MinFunc(pack.Batches, func(a, b scenarios.Batch) int { return int(a.After - b.After) })
	varied, err := g.Vary(pack, []string{first.Name}, 1)
	if err != nil {
		t.Fatal(err)
	}
	later := slices.DeleteFunc(varied.Batches, func(b scenarios.Batch) bool { return b.After.Std().Seconds() < 8 })
	if len(later) < generate.PackSize/4 {
		t.Errorf("only %d copies of a case that launches at %s launch after 8 s", len(later), first.After)
	}
}

func TestOldReleasesGetNoNewerFields(t *testing.T) {
	pack := packsOf(t, 2, "1.25.3", nil, 1)[0]
	for trait := range pack.Traits() {
		if strings.HasPrefix(trait, "sidecar") || strings.Contains(trait, "lifecycle") {
			t.Errorf("1.25 gets %s", trait)
		}
	}
}

func TestCasesCanBeMadeAroundEveryKindOfScenario(t *testing.T) {
	for _, name := range strings.Fields("spark-secrets mysql-lock deleted-secret-restart serial-pulls") {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			plan, err := scenarios.Load(name)
			if err != nil {
				t.Fatal(err)
			}
			user := &plan.Cases[0].Scenario
			for _, pack := range packsOf(t, 3, "1.34.3", user, 2) {
				runnable(t, pack)
				like := func(b scenarios.Batch) bool {
					return slices.ContainsFunc(user.Batches, func(u scenarios.Batch) bool {
						return b.Pods == 1 && b.Secrets.Count == min(3, u.Secrets.Count) && b.Secrets.Mount == u.Secrets.Mount
					})
				}
				if i := slices.IndexFunc(pack.Batches, func(b scenarios.Batch) bool { return !like(b) }); i >= 0 {
					t.Errorf("this is like none of the scenario's batches: %+v", pack.Batches[i])
				}
			}
		})
	}
}
