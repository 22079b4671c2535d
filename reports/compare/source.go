package compare

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/podstall/podstall/harness/invariant"
	"github.com/podstall/podstall/harness/measure"
	"github.com/podstall/podstall/harness/results"
	"github.com/podstall/podstall/internal/lists"
	"github.com/podstall/podstall/internal/quantity"
	"github.com/podstall/podstall/internal/stats"
	"github.com/podstall/podstall/internal/words"
	"github.com/podstall/podstall/scenarios"
)

// A Source holds the trials of a run or of a table. Both are read into this one
// form, so that they cannot be judged differently.
type Source struct {
	name string
	// variants begins with the baseline.
	variants []*variant
	gates    []scenarios.Gate
	expect   scenarios.Expectation
	// errorRate is what the checkpoint that the run reached may spend.
	errorRate float64
	// run is nil for a table, and sheet for a run.
	run   *results.Run
	sheet *sheet
}

// A variant is all that a source says about one side of a comparison.
type variant struct {
	VariantTerms
	// stored is nil for a table.
	stored *results.Variant
	// planned is how many trials there should be, and 0 if that is not known.
	planned int
	records []*record
}

// A record is one trial, valid or not.
type record struct {
	// round is a label, as a table may name its trials as it likes.
	round                                 string
	invalid, crashed, saturated, profiled bool
	// unperformed is set when a fault or a step did not take place as written.
	unperformed bool
	reproduced  *bool
	// rows counts the trial's rows in a table, and plannedRows those that the
	// table says it has, if it does.
	rows, plannedRows int
	// values holds the quantities that have been read so far.
	values map[quantity.Name]byBatch
	// trial is the source of the others. It is unset for a table.
	trial measure.Observations
	// checked is nil for a table. promises is nil for a table that podstall did not export.
	checked  func() Checked
	promises func() Promises
}

// byBatch holds a trial's values of one quantity. Values that belong to no batch
// are under the empty name.
type byBatch map[string][]stats.Range

// FromRun takes the trials of a run.
func FromRun(run *results.Run) *Source { return FromChecked(run, Checks(run, invariant.Check)) }

// FromChecked is FromRun for a caller that has the trials' Checks already.
func FromChecked(run *results.Run, checks []func() Checked) *Source {
	plan, terms := PlanOf(run), TermsOf(run)
	src := &Source{
		name: run.Scenario.Name, run: run, gates: terms.Gates, expect: terms.Expect, errorRate: plan.ErrorRate,
	}
	if len(run.Dirs) > 0 {
		src.name = run.Dirs[0]
	}
	for i, described := range terms.Variants {
		v := &variant{VariantTerms: described, stored: &run.Variants[i], planned: plan.Rounds}
		for n, t := range run.Trials {
			if t.Variant != v.Name {
				continue
			}
			if t.Valid = t.Valid && len(t.Pods) > 0; !t.Valid {
				t.Reproduced = nil
			}
			v.records = append(v.records, &record{
				round: strconv.Itoa(t.Round), invalid: !t.Valid, crashed: t.Crash != nil,
				saturated: t.Saturated, profiled: t.Profiled, unperformed: len(t.Unperformed()) > 0,
				reproduced: t.Reproduced, values: map[quantity.Name]byBatch{}, trial: measure.From(&t),
				checked: checks[n], promises: sync.OnceValue(func() Promises { return checks[n]().Promises() }),
			})
		}
		src.variants = append(src.variants, v)
	}
	return src
}

// Gates returns the gates of the scenario that the trials came from, if it has any.
func (src *Source) Gates() []scenarios.Gate { return src.gates }

// IsShard reports whether the trials are one of several parts of a run.
func (src *Source) IsShard() bool { return src.run != nil && src.run.Shard.Count > 1 }

// KeepOnly leaves out every variant but the named one.
func (src *Source) KeepOnly(name string) error {
	err := src.UseBaseline(name)
	src.variants = src.variants[:1]
	return err
}

// UseBaseline makes the named variant the one that the others are compared with.
func (src *Source) UseBaseline(name string) error {
	i := slices.Index(src.variantNames(), name)
	if i < 0 {
		return fmt.Errorf("%s has no variant %q; %s", src.name, name, words.Suggest(name, src.variantNames()))
	}
	src.variants = slices.Concat(src.variants[i:i+1], src.variants[:i], src.variants[i+1:])
	if src.sheet != nil {
		src.sheet.ordered = true
	}
	return nil
}

func (src *Source) variantNames() []string {
	return lists.Map(src.variants, func(v *variant) string { return v.Name })
}

// load reads a quantity's values into every record. A table that has no column
// for it is an error only if the quantity is needed.
func (src *Source) load(q quantity.Quantity, needed bool) error {
	if src.sheet != nil {
		if err := src.sheet.check(q, needed); err != nil {
			return fmt.Errorf("%s: %w", src.name, err)
		}
		return nil
	}
	for _, v := range src.variants {
		for _, r := range v.records {
			if err := r.load(q); err != nil {
				return err
			}
		}
	}
	return nil
}

func (r *record) load(q quantity.Quantity) error {
	// The evidence of an invalid trial may be damaged, and only its pods are looked at.
	if _, loaded := r.values[q.Name]; loaded || r.invalid && !q.HasBatch() {
		return nil
	}
	values := byBatch{}
	r.values[q.Name] = values
	measured, err := r.trial.Of(q.Name)
	for _, v := range measured {
		values[v.Batch] = append(values[v.Batch], v.Range)
	}
	return err
}

func oneIf(condition bool) float64 {
	if condition {
		return 1
	}
	return 0
}

// batchesOf names the batches in which any of the variants has values of a quantity, sorted.
func batchesOf(q quantity.Quantity, variants ...*variant) []string {
	seen := map[string]bool{}
	for _, v := range variants {
		for _, r := range v.records {
			for batch := range r.values[q.Name] {
				seen[batch] = true
			}
		}
	}
	return slices.Sorted(maps.Keys(seen))
}

// checkBatch refuses a gate's batch that the source does not have.
func (src *Source) checkBatch(q quantity.Quantity, batch string) error {
	names := batchesOf(q, src.variants...)
	for _, v := range src.variants {
		if v.stored != nil {
			for _, b := range v.stored.Scenario.Batches {
				names = append(names, b.Name)
			}
		}
	}
	if batch == "" || len(names) == 0 || slices.Contains(names, batch) {
		return nil
	}
	slices.Sort(names)
	if names = slices.Compact(names); strings.Join(names, "") == "" {
		return fmt.Errorf("%s names no batches; add a batch column, or leave the batch out", src.name)
	}
	return fmt.Errorf("%s has no batch %q; %s", src.name, batch, words.Suggest(batch, names))
}

// count counts the trials of which something is true.
func (v *variant) count(is func(*record) bool) int { return lists.Count(v.records, is) }

// roundsNotIn counts the rounds of which the other variant has no trial at all.
func (v *variant) roundsNotIn(other *variant) int {
	rounds := map[string]bool{}
	for _, r := range other.records {
		rounds[r.round] = true
	}
	return v.count(func(r *record) bool { return !rounds[r.round] })
}

// renamed returns a copy of the variant under another name.
func (v variant) renamed(name string) *variant {
	v.Name = name
	return &v
}
