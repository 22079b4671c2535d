// Package invariant checks the promises that Kubernetes makes about every pod against a trial's
// history. It touches no cluster. Each invariant is one file, and docs/reference/invariants.md lists their clauses.
package invariant

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/podstall/podstall/harness/results"
	"github.com/podstall/podstall/internal/lists"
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
	// Clauses says, by name, how it can be broken.
	Clauses map[string]string

	check func(*pod)
	// movesPod is set if the promise is that a pod's containers start or stop.
	movesPod bool
}

const (
	concepts      = "https://kubernetes.io/docs/concepts/"
	lifecycleDocs = concepts + "workloads/pods/pod-lifecycle/"
)

// All returns the invariants.
func All() []Invariant {
	all := []Invariant{
		podStarts(), podEnds(), orderKept(), statusTrue(), volumesIntact(), restartHarmless(), cleanedUp(),
	}
	for i := range all {
		all[i].Component = results.ComponentKubelet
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
	// Known links to the report of the known bug that fits, if one does.
	Known *string `json:"known"`
}

// A Result says which promises a trial broke. Its lists in JSON are never null.
type Result struct {
	// Violations are in order of time.
	Violations []Violation `json:"violations"`
	// Unchecked names the invariants that the trial could not observe, or ended too early to judge.
	Unchecked []string `json:"unchecked"`
	// CutShort names the batches for which a promise was still open at the end.
	CutShort []string `json:"-"`
}

// Check judges a stored trial of a scenario.
func Check(s *scenarios.Scenario, t *results.Trial) (Result, error) {
	h, err := t.History()
	if err != nil {
		return Result{}, err
	}
	result := Judge(s, t, h, "").Result
	markKnown(result.Violations, s, t.Versions.Kubelet)
	return result, nil
}

// A Judgement is the Result for a trial that may still be running.
type Judgement struct {
	Result
	// Pending names the invariants that waiting longer would help to judge.
	Pending []string
	// Moving is set while a container is about to start or stop, which can break any invariant.
	Moving bool
}

// Judge checks the pods of a batch, or of all batches, up to the time t.Seconds.
func Judge(s *scenarios.Scenario, t *results.Trial, h *results.History, batch string) Judgement {
	j := Judgement{Result: Result{Violations: []Violation{}, Unchecked: []string{}}}
	pods := podsOf(s, t, h)
	pods = slices.DeleteFunc(pods, func(p *pod) bool { return batch != "" && p.Batch != batch })
	recovering := lists.Map(pods, func(p *pod) bool { return t.Valid && p.recovering() })
	for _, v := range All() {
		// In a cluster that broke, nothing was promised.
		unchecked, pending := len(pods) == 0 || !t.Valid, false
		for i, p := range pods {
			p.findings = findings{invariant: v, broken: map[string]bool{}, unchecked: p.node == nil && p.Node != ""}
			if t.Valid {
				v.check(p)
			}
			if recovering[i] {
				p.unchecked, p.pending = true, true
			}
			if p.pending && !slices.Contains(j.CutShort, p.Batch) {
				j.CutShort = append(j.CutShort, p.Batch)
			}
			j.Violations = append(j.Violations, p.violations...)
			unchecked, pending = unchecked || p.unchecked, pending || p.pending
		}
		if unchecked {
			j.Unchecked = append(j.Unchecked, v.Name)
		}
		if pending {
			j.Pending, j.Moving = append(j.Pending, v.Name), j.Moving || v.movesPod
		}
	}
	slices.SortStableFunc(j.Violations, func(a, b Violation) int { return cmp.Compare(a.At, b.At) })
	return j
}

// Matches reports whether a symptom's violates, which is NAME, NAME/CLAUSE or any, covers the violation.
func (v Violation) Matches(violates string) bool {
	return violates == scenarios.AnyInvariant || violates == v.Invariant || violates == v.Name()
}

// Name returns INVARIANT/CLAUSE.
func (v Violation) Name() string { return v.Invariant + "/" + v.Clause }

// findings are what one invariant's check has found for a pod.
type findings struct {
	invariant          Invariant
	violations         []Violation
	broken             map[string]bool
	unchecked, pending bool
}

// An event is a line of evidence.
type event struct {
	at   float64
	what string
}

func happened(at float64, format string, args ...any) event {
	return event{at, fmt.Sprintf(format, args...)}
}

// broke records a violation, unless the pod has one of that clause. Events that never happened are left out.
func (p *pod) broke(clause string, at float64, evidence ...event) {
	if p.broken[clause] || at > p.end {
		return
	}
	p.broken[clause] = true
	v := Violation{
		Invariant: p.invariant.Name, Clause: clause, Pod: p.Name, Batch: p.Batch, At: at,
		Summary: p.invariant.Clauses[clause],
	}
	slices.SortStableFunc(evidence, func(a, b event) int { return cmp.Compare(a.at, b.at) })
	for _, e := range evidence {
		if e.at != never {
			v.Evidence = append(v.Evidence, fmt.Sprintf("%.1f s: %s", e.at, e.what))
		}
	}
	p.violations = append(p.violations, v)
}
