package compare

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/podstall/podstall/internal/stats"
	"github.com/podstall/podstall/internal/words"
	"github.com/podstall/podstall/scenarios"
)

// ErrNothingToCompare means that there is one variant and no absolute limit.
var ErrNothingToCompare = errors.New("there is one variant and nothing to compare it with")

// A pair is a candidate and the baseline that it is compared with.
type pair struct {
	// baseline is nil for a lone variant.
	baseline, candidate *variant
	design              stats.Design
	// alpha is the share of the error rate that each gate may spend on the pair.
	alpha float64
	// objections hold whatever a gate measures.
	objections []objection
}

// A lineup says which variants are compared.
type lineup struct {
	sources  []*Source
	pairs    []pair
	warnings []string
	// unmatched has a check for each variant that only one of two runs has.
	unmatched []Check
}

// lineUp pairs the variants of one source or two, and shares the error rate among the pairs and the gates.
func lineUp(gates []scenarios.Gate, sources []*Source) (l lineup, err error) {
	for _, g := range gates {
		for _, src := range sources {
			if err := src.prepare(g); err != nil {
				return l, err
			}
		}
	}
	l.sources = sources
	errorRate := stats.ErrorRate
	if len(sources) == 2 {
		err = l.between(sources[0], sources[1])
	} else {
		errorRate, err = sources[0].errorRate, l.within(sources[0])
	}
	for i := range l.pairs {
		l.pairs[i].alpha = errorRate / float64(len(gates)*len(l.pairs))
	}
	return l, err
}

// within compares each variant of a source with the first, round by round.
func (l *lineup) within(src *Source) error {
	switch len(src.variants) {
	case 0:
		return ErrNothingToCompare
	case 1:
		l.pairs = []pair{{candidate: src.variants[0]}}
		return nil
	}
	baseline := src.variants[0]
	if src.sheet != nil {
		if err := src.sheet.checkOrder(src.variantNames()); err != nil {
			return fmt.Errorf("%s: %w", src.name, err)
		}
	}
	for _, candidate := range src.variants[1:] {
		p := pair{baseline: baseline, candidate: candidate, design: stats.Paired}
		if src.run == nil && baseline.roundsNotIn(candidate) == len(baseline.records) {
			p.design = stats.Unpaired
			l.warn("%s and %s have no trial number in common, so they are not paired by round.",
				baseline.Name, candidate.Name)
		}
		// Within one run, a difference in the workload is what the user chose to compare.
		if parts := baseline.workloadDifferences(candidate.VariantTerms); parts != nil {
			l.warn("The workload differs between %s and %s (%s), so the ratio measures that too.",
				baseline.Name, candidate.Name, strings.Join(parts, ", "))
		}
		l.pairs = append(l.pairs, p)
	}
	return nil
}

// between compares the variants of the second source with those of the same name
// in the first, or with its only one. Separate runs cannot be paired.
func (l *lineup) between(before, after *Source) error {
	l.warn("Two separate runs cannot be paired, and the interval leaves out any drift between them; " +
		"for a more reliable answer, run both as variants of one run.")
	l.warnings = append(l.warnings, environmentWarnings(before.run, after.run)...)
	for _, candidate := range after.variants {
		i := slices.Index(before.variantNames(), candidate.Name)
		if i < 0 && len(before.variants) > 1 {
			continue
		}
		p := pair{baseline: before.variants[max(0, i)], candidate: candidate}
		if name := candidate.Name; i >= 0 {
			p.baseline, p.candidate = p.baseline.renamed(name+" (baseline)"), candidate.renamed(name+" (candidate)")
		}
		if parts := p.baseline.workloadDifferences(candidate.VariantTerms); parts != nil {
			reason := fmt.Sprintf("The workload differs between %s and %s (%s), so they cannot pass.",
				p.baseline.Name, p.candidate.Name, strings.Join(parts, ", "))
			p.objections = []objection{undecided(reason,
				"Run the baseline again with today's scenario, or run both as variants of one run.")}
			l.warn("%s", reason)
		}
		l.pairs = append(l.pairs, p)
	}
	if len(l.pairs) == 0 {
		return fmt.Errorf("%s has the variants %s and %s has %s; "+
			"give the two a variant name in common, or use a baseline with one variant",
			before.name, words.And(before.variantNames()), after.name, words.And(after.variantNames()))
	}
	if len(before.variants) > 1 {
		l.requireVariants(before, after)
		l.requireVariants(after, before)
	}
	return nil
}

// requireVariants withholds a pass if a source lacks variants that the other has.
func (l *lineup) requireVariants(src, other *Source) {
	has := func(name string) bool { return slices.Contains(src.variantNames(), name) }
	missing := slices.DeleteFunc(other.variantNames(), has)
	if len(missing) == 0 {
		return
	}
	check := Check{Inconclusive,
		fmt.Sprintf("%s has no variant %s, which therefore could not be judged.", src.name, words.Or(missing)),
		"Give both runs the same variants, or name one variant of the first with --baseline."}
	l.unmatched = append(l.unmatched, check)
	// Some formats hold only the comparisons, and leave the rest to the warnings.
	l.warn("%s", check.Reason)
}

func (l *lineup) warn(format string, args ...any) {
	l.warnings = append(l.warnings, fmt.Sprintf(format, args...))
}
