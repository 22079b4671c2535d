package search

import (
	"context"
	"encoding/json"
	"fmt"
	"hash/crc32"
	"regexp"
	"slices"
	"sync"

	"github.com/podstall/podstall/harness/invariant"
	"github.com/podstall/podstall/harness/results"
	"github.com/podstall/podstall/scenarios"
	"github.com/podstall/podstall/search/internal/generate"
)

// pack lets the candidates of one wave share a cluster where they differ only in their
// pod. A start costs more CPU than a dozen pods do. The cases may disturb each other,
// so only trials that guide a search are packed, and none that confirms its result.
func (l Lab) pack(wave []*candidate) {
	groups := map[string][]*candidate{}
	for _, c := range wave {
		if c.packable != nil {
			common, _ := json.Marshal(generate.Common(*c.packable)) // A scenario can always be encoded.
			groups[string(common)] = append(groups[string(common)], c)
		}
	}
	for _, group := range groups {
		var cases []scenarios.Scenario
		var names []byte
		for _, c := range group {
			cases, names = append(cases, *c.packable), fmt.Append(names, c.name, c.asked)
		}
		name, pack := fmt.Sprintf("cuts-%08x", crc32.ChecksumIEEE(names)), generate.Together(cases)
		var once sync.Once
		var trial *results.Trial
		var checked invariant.Result
		var err error
		for i, c := range group {
			c.ask = func(ctx context.Context, t *tally, _ int) error {
				once.Do(func() {
					if trial, err = l.runOnce(ctx, name, &pack); err == nil {
						checked, err = l.check(&pack, trial)
					}
				})
				if err != nil {
					return harnessError(err)
				}
				t.crowded = len(group) > 1
				t.countPacked(trial, slices.ContainsFunc(checked.Violations, func(v invariant.Violation) bool {
					return v.Batch == pack.Batches[i].Name && v.Matches(pack.Symptom.Violates)
				}))
				return nil
			}
		}
	}
}

// joinPace makes one part of the settings that only set the node's pace. Few
// bugs need them, and the cut of each would take a cluster of its own.
func joinPace(parts []scenarios.Part) []scenarios.Part {
	var joined scenarios.Part
	parts = slices.DeleteFunc(parts, func(p scenarios.Part) bool {
		if nodePace.MatchString(p.Trait) {
			joined.Paths = append(joined.Paths, p.Paths...)
		}
		return nodePace.MatchString(p.Trait)
	})
	if len(joined.Paths) == 0 {
		return parts
	}
	// The last part is removed first, while the indexes of the steps still hold.
	return append(parts, joined)
}

// These match the traits that only set the pace: the node's, and those of the node or a pod.
var (
	nodePace = regexp.MustCompile(`\.(down|kill|syncFrequency)$`)
	pace     = regexp.MustCompile(nodePace.String() + `|(\.grace|Probe|GracePeriodSeconds)$`)
)

func (t *tally) countPacked(trial *results.Trial, hit bool) {
	t.longest = max(t.longest, duration(trial))
	switch {
	case !trial.Valid:
		t.invalid, t.why = t.invalid+1, trial.InvalidReason
	case hit:
		t.hits++
	default:
		t.clean++
	}
}

// runOnce returns the one trial of the named run, and fills in the scenario's defaults.
func (l Lab) runOnce(ctx context.Context, name string, s *scenarios.Scenario) (*results.Trial, error) {
	plan, err := s.Plan()
	if err != nil {
		return nil, err
	}
	*s, plan.Cases[0].Name = plan.Cases[0].Scenario, name
	run, err := l.extend(ctx, name, *plan, func(*results.Run) int { return 1 })
	if err != nil {
		return nil, err
	}
	return &run.Trials[0], nil
}
