package diagnose

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/podstall/podstall/harness/results"
	"github.com/podstall/podstall/reports/diagnose/finding"
	"github.com/podstall/podstall/reports/diagnose/phase"
)

// ErrNoValidTrial means that a run has nothing to judge, which is not the same as finding nothing wrong.
var ErrNoValidTrial = errors.New("the run has no valid trial to diagnose; `podstall report` shows why")

// Run diagnoses each trial of a run. Trials of one variant that show the same cause
// on the same node share a finding, with the figures of the worst. The rules in
// rulesDir, if that is set, are added to the built-in ones.
func Run(run *results.Run, rulesDir string) (Diagnosis, error) {
	rules, err := loadRules(rulesDir)
	if err != nil {
		return Diagnosis{}, err
	}
	if !slices.ContainsFunc(run.Trials, func(t results.Trial) bool { return t.Valid }) {
		return Diagnosis{}, ErrNoValidTrial
	}
	type key struct {
		variant, node string
		cause         finding.Cause
		// nth tells apart findings of one trial that agree in the rest.
		nth int
	}
	all, index := Diagnosis{Findings: []finding.Finding{}}, map[key]int{}
	showed := map[string]int{}
	for i := range run.Trials {
		t := &run.Trials[i]
		if orZero(t.Reproduced) {
			showed[t.Variant] = 1
		}
		result, err := judge(t, rules, phase.Once(t))
		if err != nil {
			return Diagnosis{}, err
		}
		all.Inconclusive = all.Inconclusive || result.Inconclusive
		for _, note := range result.Notes {
			all.Notes = append(all.Notes, fmt.Sprintf("%s, round %d: %s", t.Variant, t.Round, note))
		}
		leads := where(result.Leads, func(l finding.Lead) bool { return !slices.Contains(all.Leads, l) })
		all.Leads, all.History = append(all.Leads, leads...), append(all.History, result.History...)
		seen := map[key]int{}
		for _, f := range result.Findings {
			k := key{variant: t.Variant, node: f.Node, cause: f.Cause}
			seen[k]++
			k.nth = seen[k]
			if _, known := index[k]; !known {
				index[k], all.Findings = len(all.Findings), append(all.Findings, f)
			}
			worst := &all.Findings[index[k]]
			rounds := append(worst.Rounds, t.Round)
			if f.Weight > worst.Weight {
				*worst = f
			}
			worst.Variant, worst.Rounds = t.Variant, rounds
		}
	}
	// A control may have findings too, and they are not what was asked about.
	slices.SortStableFunc(all.Findings, func(a, b finding.Finding) int {
		return cmp.Or(showed[b.Variant]-showed[a.Variant], cmp.Compare(b.Harm, a.Harm), cmp.Compare(b.Weight, a.Weight))
	})
	all.Inconclusive = all.Inconclusive && len(all.Findings) == 0
	return all.consistent(), nil
}
