package reports

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/podstall/podstall/reports/diagnose"
)

// A finding is one cause in one variant, told by the first trial that showed it.
type finding struct {
	diagnose.Finding
	// Trials is how many valid trials the variant has.
	Trials int
}

// Where says in which trials the cause was found.
func (f finding) Where() string {
	return fmt.Sprintf("%s, %d of %s", f.Variant, len(f.Rounds), count(f.Trials, "trial"))
}

// findings are by variant, and within one by how often they were the strongest.
func (v *view) findings() []finding {
	v.diagnose()
	var all []finding
	for _, vr := range v.variants {
		var found []finding
		strongest := map[diagnose.Cause]int{}
		for _, t := range vr.valid {
			for rank, f := range t.diagnosis.Findings {
				i := slices.IndexFunc(found, func(seen finding) bool { return seen.Cause == f.Cause })
				if i < 0 {
					f.Variant, f.Rounds = vr.Name, nil
					i, found = len(found), append(found, finding{f, len(vr.valid)})
				}
				if !slices.Contains(found[i].Rounds, t.Round) {
					found[i].Rounds = append(found[i].Rounds, t.Round)
				}
				if rank == 0 {
					strongest[f.Cause]++
				}
			}
		}
		slices.SortStableFunc(found, func(a, b finding) int { return cmp.Compare(strongest[b.Cause], strongest[a.Cause]) })
		all = append(all, found...)
	}
	return all
}

// notes gathers all that qualifies the figures, each thing once.
func (v *view) notes() []string {
	v.diagnose()
	notes := slices.Clone(v.run.Notes)
	if shard := v.run.Shard; shard.Count > 1 {
		notes = append(notes, fmt.Sprintf("This is shard %d/%d. Give all the shards to `podstall compare` for the verdict.", shard.Index, shard.Count))
	}
	if v.gated() {
		notes = append(notes, v.comparison.Warnings...)
	}
	// Invalid trials come first, as a long list is cut short.
	var invalid, others []string
	trials := map[string][]*trial{}
	for _, vr := range v.variants {
		for _, t := range vr.trials {
			own := slices.Concat(t.Notes, t.diagnosis.Notes)
			// A gate has its own warning for this.
			if t.Saturated && !v.gated() {
				own = append(own, "the machine was saturated, so other work may have slowed the pods")
			}
			others = append(others, own...)
			if !t.Valid {
				text := "invalid and left out: " + t.InvalidReason
				invalid, own = append(invalid, text), append(own, text)
			}
			for _, text := range unique(own) {
				trials[text] = append(trials[text], t)
			}
		}
	}
	for _, text := range unique(append(invalid, others...)) {
		notes = append(notes, v.name(trials[text])+": "+text)
	}
	return notes
}

// name says briefly which trials these are.
func (v *view) name(trials []*trial) string {
	if len(trials) > 1 && len(trials) == len(v.run.Trials) {
		return "Every trial"
	}
	var parts []string
	for _, vr := range v.variants {
		own := slices.DeleteFunc(slices.Clone(trials), func(t *trial) bool { return t.Variant != vr.Name })
		switch rounds := mapped(own, func(t *trial) string { return fmt.Sprint(t.Round) }); len(own) {
		case 0:
		case 1:
			parts = append(parts, vr.Name+", round "+rounds[0])
		case len(vr.trials):
			parts = append(parts, vr.Name+", every round")
		default:
			parts = append(parts, vr.Name+", rounds "+list(rounds))
		}
	}
	return strings.Join(parts, "; ")
}
