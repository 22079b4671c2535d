package harness

import (
	"math/rand/v2"
	"slices"
	"time"

	"github.com/podstall/podstall/harness/results"
	"github.com/podstall/podstall/scenarios"
)

// A slot is one trial to be run: a variant, by its index, in a round.
type slot struct {
	round, variant int
}

// Each random choice depends on the seed and the round alone, so that shards
// and resumed runs make the same ones as an unbroken run.
const (
	orderStream = iota
	jitterStream
)

func random(seed uint64, round, stream int) *rand.Rand {
	return rand.New(rand.NewPCG(seed, uint64(round)<<1|uint64(stream)))
}

// faultSeed is the same for all variants of a round, so that they meet the same faults.
func faultSeed(seed uint64, round int) uint64 { return seed<<20 ^ uint64(round) }

// pickSeed stays small enough to type, and to survive any JSON reader. Shards
// must agree without being told, so theirs is fixed.
func pickSeed(shard results.Shard) uint64 {
	if shard.Count > 0 {
		return 1
	}
	return 1 + rand.Uint64N(1e9)
}

// roundsOf returns a shard's part of the first total rounds.
func roundsOf(shard results.Shard, total int) []int {
	var rounds []int
	for round := 1; round <= total; round++ {
		if shard.Has(round) {
			rounds = append(rounds, round)
		}
	}
	return rounds
}

// pending returns the trials that are missing from the run's first total rounds.
// Within a round the order is random, so that drift favours no variant.
func pending(run *results.Run, total int) []slot {
	done := map[int][]string{}
	for _, t := range run.Trials {
		done[t.Round] = append(done[t.Round], t.Variant)
	}
	var slots []slot
	for _, round := range roundsOf(run.Shard, total) {
		for _, variant := range random(run.Seed, round, orderStream).Perm(len(run.Variants)) {
			if !slices.Contains(done[round], run.Variants[variant].Name) {
				slots = append(slots, slot{round, variant})
			}
		}
	}
	return slots
}

// jitter draws the wait before the launch, and how much later than the first
// each kubelet starts. All variants of a round get the same.
func jitter(seed uint64, round int, s *scenarios.Scenario) (wait time.Duration, stagger []time.Duration) {
	r := random(seed, round, jitterStream)
	draw := func() time.Duration { return time.Duration(r.Float64() * float64(s.LaunchJitter)) }
	wait = draw()
	for range max(1, s.Cluster.Nodes) {
		stagger = append(stagger, draw())
	}
	first := slices.Min(stagger)
	for i := range stagger {
		stagger[i] -= first
	}
	return wait, stagger
}
