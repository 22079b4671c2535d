package diagnose

import (
	"cmp"
	"slices"

	"github.com/podstall/podstall/harness/results"
	"github.com/podstall/podstall/reports/diagnose/finding"
	"github.com/podstall/podstall/reports/diagnose/internal/rule"
	"github.com/podstall/podstall/reports/diagnose/phase"
)

// worthTrying is the least share of the wait whose removal a few trials could show.
const worthTrying = 0.1

// Changes returns the named remedies for a trial's findings, strongest first, and
// then those for its longest phase that has any to try. It leaves out those that
// its kubelet lacks.
func Changes(t *results.Trial) ([]finding.Remedy, error) {
	f, err := trialFacts(t, builtIn(), phase.Once(t))
	if err != nil {
		return nil, err
	}
	var changes []finding.Remedy
	add := func(purpose, node string, remedies []rule.Remedy) {
		for _, r := range remedies {
			listed := slices.ContainsFunc(changes, func(c finding.Remedy) bool { return c.Name == r.Name })
			if r.Name != "" && r.Releases.Allow(f.release(node)) && !listed {
				r.For = purpose
				changes = append(changes, r.Remedy)
			}
		}
	}
	for _, d := range rank(f, analyzers()).findings {
		v, _ := f.variantOf(d)
		add(string(d.rule.Cause), d.node, v.Remedies)
	}
	spans, phases := slices.Concat(f.spans...), phase.All()
	whole := phase.Time(spans, phases...)
	share := func(p phase.Phase) float64 { return phase.Time(spans, p) / whole }
	slices.SortStableFunc(phases, func(a, b phase.Phase) int { return cmp.Compare(share(b), share(a)) })
	for _, p := range where(phases, func(p phase.Phase) bool { return share(p) >= worthTrying }) {
		shortens := func(r *rule.Rule) bool { return slices.Contains(r.Phases, string(p)) }
		for _, r := range where(f.rules.All(), shortens) {
			add(string(p), "", r.Remedies)
		}
		// No setting of the cluster shortens the pods' own probes, and beside those any other saving is lost.
		tries := slices.ContainsFunc(changes, func(c finding.Remedy) bool { return c.For == string(p) && c.Set != nil })
		if tries || p == phase.Probes {
			break
		}
	}
	return changes, nil
}
