// Package invariant checks the promises that Kubernetes makes about every pod against a trial's
// history. It touches no cluster. Each invariant is one file, and docs/invariants.md lists their clauses.
package invariant

import (
	"slices"

	"github.com/podstall/podstall/harness/results"
	"github.com/podstall/podstall/scenarios"
)

// An Invariant is a promise that Kubernetes makes about every pod.
type Invariant struct {
	Name    string
	Promise string
	// Source is the page of the Kubernetes docs that makes the promise.
	Source string
	// Component is the one that must keep it.
	Component string
}

// All returns the invariants.
func All() (all []Invariant) {
	for name := range scenarios.Clauses() {
		all = append(all, Invariant{Name: name, Component: results.ComponentKubelet})
	}
	return all
}

// Named returns the invariant with a name.
func Named(name string) (Invariant, bool) {
	all := All()
	if i := slices.IndexFunc(all, func(v Invariant) bool { return v.Name == name }); i >= 0 {
		return all[i], true
	}
	return Invariant{}, false
}

// A Violation is a promise that was broken for one pod.
type Violation struct {
	Invariant string `json:"invariant"`
	// Clause names the way in which it was broken.
	Clause string `json:"clause"`
	Pod    string `json:"pod"`
	Batch  string `json:"batch"`
	// At is in seconds from the launch.
	At      float64 `json:"at"`
	Summary string  `json:"summary"`
	// Evidence is the few timed events that prove it.
	Evidence []string `json:"evidence"`
	// Known links to the report of a known bug. Check leaves it nil.
	Known *string `json:"known"`
}

// A Result says which promises a trial broke. Its lists are never nil.
type Result struct {
	// Violations are in order of time.
	Violations []Violation `json:"violations"`
	// Unchecked names the invariants that the trial could not observe, or ended too early to judge.
	Unchecked []string `json:"unchecked"`
}

// Check judges a stored trial of a scenario.
func Check(_ *scenarios.Scenario, _ *results.Trial) (Result, error) {
	r := Result{Violations: []Violation{}}
	for _, v := range All() {
		r.Unchecked = append(r.Unchecked, v.Name)
	}
	slices.Sort(r.Unchecked)
	return r, nil
}
