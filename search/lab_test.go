package search

import (
	"context"
	"hash/fnv"
	"math/rand/v2"
	"reflect"
	"sync"
	"testing"

	"github.com/podstall/podstall/harness/results"
	"github.com/podstall/podstall/scenarios"
)

// A bench stands in for the harness and its run folders.
type bench struct {
	t *testing.T
	// rate is the chance that a trial of s shows the symptom. Below 0 it is invalid.
	rate func(s *scenarios.Scenario) (float64, error)
	// ready, if set, draws the time of each pod of a trial. Below 0 it never gets ready.
	ready func(s *scenarios.Scenario, random *rand.Rand) float64
	// interruptAt is the count of trials at which the bench stops, if not 0.
	interruptAt int
	saturated   bool
	// alter, if set, has the last word on each trial.
	alter func(*scenarios.Scenario, *results.Trial)

	mu     sync.Mutex
	runs   map[string]*results.Run
	trials int
}

func (b *bench) lab(parallel int) Lab { return Lab{Run: b.run, Stored: b.stored, Parallel: parallel} }

func (b *bench) stored(name string) int {
	if run := b.runs[name]; run != nil {
		return len(run.Trials)
	}
	return 0
}

func (b *bench) run(_ context.Context, name string, plan scenarios.Plan, rounds int) (*results.Run, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if err := plan.Validate(); err != nil {
		b.t.Errorf("the plan of %s: %v", name, err)
	}
	c := plan.Cases[0]
	rate, err := b.rate(&c.Scenario)
	if err != nil {
		return nil, err
	}
	if b.runs == nil {
		b.runs = map[string]*results.Run{}
	}
	run := b.runs[name]
	if run == nil {
		run = &results.Run{Manifest: results.Manifest{Scenario: c.Scenario}}
		b.runs[name] = run
	} else if !reflect.DeepEqual(run.Scenario, c.Scenario) {
		b.t.Errorf("the name %s came with two scenarios", name)
	}
	stream := fnv.New64()
	stream.Write([]byte(name))
	for round := len(run.Trials) + 1; round <= rounds; round++ {
		if b.interruptAt > 0 && b.trials == b.interruptAt {
			return nil, context.Canceled
		}
		b.trials++
		shown := rand.New(rand.NewPCG(stream.Sum64(), uint64(round))).Float64() < rate
		trial := results.Trial{Variant: c.Name, Round: round, Valid: true, Reproduced: &shown, Seconds: 60, Saturated: b.saturated}
		// The cause of these trials is told by their number of pods.
		trial.Pods = make([]results.Pod, c.Scenario.Counts().Pods)
		if b.ready != nil {
			seconds := b.ready(&c.Scenario, rand.New(rand.NewPCG(stream.Sum64(), uint64(round))))
			for i := range trial.Pods {
				if trial.Pods[i] = (results.Pod{Ready: &seconds}); seconds < 0 {
					trial.Pods[i] = results.Pod{Outcome: results.OutcomeTimeout, ObservedFor: c.Scenario.Timeout.Seconds()}
				}
			}
		}
		if rate < 0 {
			trial.Invalidate("the kubelet exited")
		}
		if b.alter != nil {
			b.alter(&c.Scenario, &trial)
		}
		run.Trials = append(run.Trials, trial)
	}
	return run, nil
}

func casesOf(t *testing.T, text string) []scenarios.Case {
	t.Helper()
	plan, err := scenarios.Parse("test.yaml", []byte("apiVersion: podstall/v1\nname: test\n"+text))
	if err != nil {
		t.Fatal(err)
	}
	return plan.Cases
}
