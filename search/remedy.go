package search

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/podstall/podstall/harness/measure"
	"github.com/podstall/podstall/harness/results"
	"github.com/podstall/podstall/internal/fields"
	"github.com/podstall/podstall/internal/quantity"
	"github.com/podstall/podstall/internal/stats"
	"github.com/podstall/podstall/reports/diagnose/finding"
	"github.com/podstall/podstall/scenarios"
)

// apply returns the remedy as it reads for s, and the scenario that it makes. In
// batches.*.secrets.mount, the star is every batch that has secrets.
func apply(r finding.Remedy, s scenarios.Scenario) (finding.Remedy, scenarios.Scenario, error) {
	set := map[string]json.RawMessage{}
	for path, value := range r.Set {
		field, starred := strings.CutPrefix(path, "batches.*.")
		if !starred {
			set[path] = value
			continue
		}
		for _, b := range s.Batches {
			if parent, _, nested := strings.Cut(field, "."); !nested || fields.Members(b)[parent] != nil {
				set[fmt.Sprintf("batches.%s.%s", b.Name, field)] = value
			}
		}
	}
	r.Set = set
	plan, err := s.Plan(overridesOf(r)...)
	if err != nil {
		return r, scenarios.Scenario{}, err
	}
	return r, plan.Cases[0].Scenario, nil
}

func overridesOf(r finding.Remedy) []scenarios.Override {
	var overrides []scenarios.Override
	for _, path := range slices.Sorted(maps.Keys(r.Set)) {
		overrides = append(overrides, scenarios.Set(path, string(r.Set[path])))
	}
	return overrides
}

// sameScenario compares the written forms, in which nil and empty are alike.
func sameScenario(a, b scenarios.Scenario) bool {
	first, firstErr := a.YAML()
	second, secondErr := b.YAML()
	return firstErr == nil && secondErr == nil && bytes.Equal(first, second)
}

// A Cost is a quantity of the cluster's without a remedy and with it, each the
// median of the trials' largest values.
type Cost struct {
	Metric quantity.Name `json:"metric"`
	Before stats.Range   `json:"before"`
	After  stats.Range   `json:"after"`
}

// costs covers the quantities that belong to no pod, but for the one that is the aim.
func costs(aim Measure, before, after []*results.Trial) ([]Cost, error) {
	var all []Cost
	for _, q := range quantity.All() {
		if q.HasBatch() || q.Name == aim.Metric {
			continue
		}
		var largest [2][]stats.Range
		for i, trials := range [][]*results.Trial{before, after} {
			for _, t := range trials {
				if values, err := measure.Of(t, q.Name); err != nil {
					return nil, err
				} else if len(values) > 0 {
					largest[i] = append(largest[i], stats.NewDistribution(measure.Ranges(values)).Stat(stats.Max))
				}
			}
		}
		if largest[0] != nil && largest[1] != nil {
			all = append(all, Cost{q.Name, median(largest[0]), median(largest[1])})
		}
	}
	return all, nil
}
