package harness

import (
	"slices"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/podstall/podstall/harness/results"
	"github.com/podstall/podstall/scenarios"
)

func threeVariants(seed uint64) *results.Run {
	return &results.Run{Manifest: results.Manifest{Seed: seed, Variants: []results.Variant{{Name: "a"}, {Name: "b"}, {Name: "c"}}}}
}

func TestShardsTogetherAreTheWholeRun(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		run, rounds, shards := threeVariants(rapid.Uint64().Draw(t, "seed")), rapid.IntRange(1, 20).Draw(t, "rounds"), rapid.IntRange(1, 6).Draw(t, "shards")
		whole := pending(run, rounds)
		var merged []slot
		for i := 1; i <= shards; i++ {
			run.Shard = results.Shard{Index: i, Count: shards}
			merged = append(merged, pending(run, rounds)...)
		}
		slices.SortStableFunc(merged, func(a, b slot) int { return a.round - b.round })
		if len(whole) != 3*rounds || !slices.Equal(merged, whole) {
			t.Fatalf("the shards run %v, the whole %v", merged, whole)
		}
	})
}

func TestResumingRunsTheRestInTheSameOrder(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		run := threeVariants(rapid.Uint64().Draw(t, "seed"))
		var rest []slot
		for _, s := range pending(run, 5) {
			if rapid.Bool().Draw(t, "done") {
				run.Trials = append(run.Trials, results.Trial{Round: s.round, Variant: run.Variants[s.variant].Name})
			} else {
				rest = append(rest, s)
			}
		}
		if got := pending(run, 5); !slices.Equal(got, rest) {
			t.Fatalf("got %v, want %v", got, rest)
		}
	})
}

func TestNoVariantIsFavouredByOrder(t *testing.T) {
	var first [3]int
	for i, s := range pending(threeVariants(1), 3000) {
		if i%3 == 0 {
			first[s.variant]++
		}
	}
	if slices.Min(first[:]) < 900 {
		t.Errorf("in 3000 rounds the variants went first %v times", first)
	}
}

func TestEveryNodeMeetsEveryPhaseAlike(t *testing.T) {
	s := &scenarios.Scenario{LaunchJitter: scenarios.Duration(time.Minute), Cluster: scenarios.Cluster{Nodes: 4}}
	var quarters [4][4]int
	for round := range 4000 {
		wait, stagger := jitter(1, round, s)
		for node, delay := range stagger {
			age := wait + slices.Max(stagger) - delay
			quarters[node][age%time.Minute/(15*time.Second)]++
		}
	}
	for node, counts := range quarters {
		if slices.Min(counts[:]) < 900 {
			t.Errorf("node %d was launched in each quarter of its minute %v times", node, counts)
		}
	}
	if wait, stagger := jitter(1, 1, &scenarios.Scenario{}); wait != 0 || slices.Max(stagger) != 0 {
		t.Errorf("without launchJitter: got %s and %v", wait, stagger)
	}
}
