package search

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/podstall/podstall/reports/diagnose/finding"

	"github.com/podstall/podstall/harness/measure"
	"github.com/podstall/podstall/harness/results"
	"github.com/podstall/podstall/internal/quantity"
	"github.com/podstall/podstall/internal/stats"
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
			if parent, _, nested := strings.Cut(field, "."); !nested || hasField(b, parent) {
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

func hasField(b scenarios.Batch, name string) bool {
	var fields map[string]json.RawMessage
	data, err := json.Marshal(b)
	return err == nil && json.Unmarshal(data, &fields) == nil && fields[name] != nil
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
	without, err := largestValues(before)
	with, withErr := largestValues(after)
	var all []Cost
	for _, q := range quantity.All() {
		if !q.HasBatch() && q.Name != aim.Metric.Quantity().Name && without[q.Name] != nil && with[q.Name] != nil {
			all = append(all, Cost{q.Name, median(without[q.Name]), median(with[q.Name])})
		}
	}
	return all, cmp.Or(err, withErr)
}

// largestValues holds, for each quantity, the largest value of each trial that measured it.
func largestValues(trials []*results.Trial) (map[quantity.Name][]stats.Range, error) {
	largest := map[quantity.Name][]stats.Range{}
	for _, t := range trials {
		all, err := measure.All(t)
		if err != nil {
			return nil, err
		}
		for name, values := range all {
			var most stats.Range
			for _, v := range values {
				most = stats.Range{Low: max(most.Low, v.Low), High: max(most.High, v.High)}
			}
			largest[name] = append(largest[name], most)
		}
	}
	return largest, nil
}
