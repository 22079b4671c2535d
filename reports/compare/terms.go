package compare

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/podstall/podstall/harness/results"
	"github.com/podstall/podstall/scenarios"
)

// Terms are what a scenario asks of its run. An exported table carries them, so
// that it gets the same verdict as the run.
type Terms struct {
	// Variants begins with the baseline.
	Variants []VariantTerms        `json:"variants"`
	Gates    []scenarios.Gate      `json:"gates,omitempty"`
	Expect   scenarios.Expectation `json:"expect,omitempty"`
}

// VariantTerms are the terms of one variant.
type VariantTerms struct {
	Name   string                `json:"name"`
	Expect scenarios.Expectation `json:"expect,omitempty"`
	// Workload holds a short hash of each part of the work that the variant was
	// given. It is nil for timings from elsewhere.
	Workload map[string]string `json:"workload,omitempty"`
}

// TermsOf returns the terms of a run.
func TermsOf(run *results.Run) Terms {
	terms := Terms{Gates: run.Scenario.AllGates(), Expect: run.Scenario.Expect}
	for _, v := range run.Variants {
		s := v.Scenario
		terms.Variants = append(terms.Variants, VariantTerms{v.Name, s.Expect, map[string]string{
			"batches": hash(s.Batches), "steps": hash(s.Steps), "faults": hash(s.Faults),
			"operator": hash(s.Operator), "manifests": hash(s.Manifests), "nodes": hash(s.Cluster.Nodes),
		}})
	}
	return terms
}

func hash[T any](part T) string {
	data, _ := json.Marshal(part) // It was read from JSON.
	return fmt.Sprintf("%.4x", sha256.Sum256(data))
}

// workloadDifferences names the parts in which two variants' work differs.
func (v VariantTerms) workloadDifferences(other VariantTerms) (parts []string) {
	for part, own := range v.Workload {
		if theirs, known := other.Workload[part]; known && theirs != own {
			parts = append(parts, part)
		}
	}
	slices.Sort(parts)
	return parts
}
