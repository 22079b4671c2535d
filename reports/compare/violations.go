package compare

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/podstall/podstall/harness/invariant"
	"github.com/podstall/podstall/harness/results"
	"github.com/podstall/podstall/internal/stats"
	"github.com/podstall/podstall/internal/words"
	"github.com/podstall/podstall/scenarios"
)

// Checked is what the invariants say of one trial. After an error, all of them are unchecked.
type Checked struct {
	invariant.Result
	Err error
}

// A CheckFunc is invariant.Check, or what a test puts in its place.
type CheckFunc func(*scenarios.Scenario, *results.Trial) (invariant.Result, error)

// Checks returns a function for each of a run's trials, which checks that trial once at most.
func Checks(run *results.Run, check CheckFunc) []func() Checked {
	checks := make([]func() Checked, len(run.Trials))
	for i := range run.Trials {
		checks[i] = sync.OnceValue(func() (c Checked) {
			t := &run.Trials[i]
			v := slices.IndexFunc(run.Variants, func(v results.Variant) bool { return v.Name == t.Variant })
			if c.Result, c.Err = check(&run.Variants[v].Scenario, t); c.Err != nil {
				c.Result = invariant.Result{
					Violations: []invariant.Violation{}, Unchecked: slices.Sorted(maps.Keys(scenarios.Clauses())),
				}
			}
			return c
		})
	}
	return checks
}

// Promises are what a gate needs of a trial's invariants. An exported table carries them.
type Promises struct {
	// Broken counts the pods of each violation, by INVARIANT/CLAUSE.
	Broken    map[string]int `json:"broken,omitempty"`
	Unchecked []string       `json:"unchecked,omitempty"`
	Damaged   bool           `json:"damaged,omitempty"`
}

// Promises sums up the trial.
func (c Checked) Promises() Promises {
	p := Promises{map[string]int{}, c.Unchecked, c.Err != nil}
	for _, v := range c.Violations {
		p.Broken[v.Name()]++
	}
	return p
}

// podsWith counts a violation's pods in each valid trial that could tell.
func (v *variant) podsWith(violation string) (pods tally) {
	name, _, _ := strings.Cut(violation, "/")
	for _, r := range v.records {
		if r.invalid || r.promises == nil {
			continue
		}
		if p := r.promises(); p.Broken[violation] > 0 || !slices.Contains(p.Unchecked, name) {
			pods = append(pods, float64(p.Broken[violation]))
		}
	}
	return pods
}

// checkViolations withholds a pass if the candidate has a violation that the baseline lacks, or has it far more.
func (p pair) checkViolations() (found []objection) {
	if p.baseline == nil {
		return nil
	}
	seen := map[string]int{}
	for _, r := range slices.Concat(p.baseline.records, p.candidate.records) {
		if r.invalid || r.promises == nil {
			continue
		}
		if maps.Copy(seen, r.promises().Broken); r.promises().Damaged {
			reason := fmt.Sprintf("The history of the pods in round %s cannot be read, so the gate cannot pass.",
				r.round)
			found = append(found, undecided(reason, "Copy the run folder again, or repeat the run."))
		}
	}
	for _, name := range slices.Sorted(maps.Keys(seen)) {
		// Each violation is a chance of a false failure, so they share the error rate.
		found = append(found, p.checkViolation(name, p.alpha/float64(len(seen)))...)
	}
	return found
}

func (p pair) checkViolation(name string, alpha float64) []objection {
	base, cand := p.baseline.podsWith(name), p.candidate.podsWith(name)
	reason := fmt.Sprintf("%s violated %s in %d of %s",
		p.candidate.Name, name, cand.above(0), words.Count(len(cand), "trial"))
	if cand.total() == 0 {
		return nil
	} else if len(base) == 0 {
		return []objection{undecided(fmt.Sprintf("%s, and no trial of %s could check that.", reason, p.baseline.Name),
			"Run the baseline again, to see whether it does the same.")}
	}
	reason += fmt.Sprintf(", and %s in %d of %d", p.baseline.Name, base.above(0), len(base))
	// Where the baseline usually has it too, only a trial with far more such pods is worse.
	limit := 2 * base.usual()
	if limit > 0 {
		reason += fmt.Sprintf(", but for %s against %.0f", words.Count(cand.total(), "pod"), base.total())
	}
	bad := badTrials{base.above(limit), len(base), cand.above(limit), len(cand)}
	if base.total() > 0 && bad.chance() > stats.ErrorRate {
		return nil
	}
	return bad.object(reason, alpha)
}

// A Breach is all violations of one kind, with the first as an example.
type Breach struct {
	invariant.Violation
	// Variant and Round are those of that example.
	Variant string `json:"variant"`
	Round   string `json:"round"`
	// Counts has an entry for each variant.
	Counts []BreachCount `json:"counts"`
}

// A BreachCount says how often a variant had a violation: in Hits of the Trials that could tell, for so many Pods.
type BreachCount struct {
	Variant string `json:"variant"`
	Hits    int    `json:"hits"`
	Trials  int    `json:"trials"`
	Pods    int    `json:"pods"`
}

// Breaches groups the violations of some runs, those of the candidates first. A table has no examples, and gives none.
func Breaches(sources ...*Source) []Breach {
	var variants []*variant
	for _, src := range sources {
		for _, v := range src.variants {
			if len(sources) > 1 {
				v = v.renamed(v.Name + " of " + src.name)
			}
			variants = append(variants, v)
		}
	}
	all, told := []Breach{}, map[[2]string]bool{}
	for _, v := range slices.Backward(variants) {
		for _, r := range v.records {
			if r.invalid || r.checked == nil {
				continue
			}
			for _, found := range r.checked().Violations {
				// One that no known bug explains must not hide behind one that is known.
				if kind := [2]string{found.Name(), *cmp.Or(found.Known, new(""))}; !told[kind] {
					told[kind] = true
					all = append(all, Breach{found, v.Name, r.round, countsOf(found.Name(), variants)})
				}
			}
		}
	}
	return all
}

func countsOf(violation string, variants []*variant) (counts []BreachCount) {
	for _, v := range variants {
		pods := v.podsWith(violation)
		counts = append(counts, BreachCount{v.Name, pods.above(0), len(pods), int(pods.total())})
	}
	return counts
}
