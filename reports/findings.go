package reports

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/podstall/podstall/reports/diagnose"
	"github.com/podstall/podstall/scenarios"
)

// A finding is one cause in one variant, told by the first trial that showed it.
type finding struct {
	diagnose.Finding
	// Trials is how many valid trials the variant has.
	Trials int
	// Nodes are those that showed the cause, if the cluster has several.
	Nodes []string
}

// Where says in which trials the cause was found.
func (f finding) Where() string {
	where := fmt.Sprintf("%s, %d of %s", f.Variant, len(f.Rounds), count(f.Trials, "trial"))
	switch n := len(f.Nodes); {
	case n > 3:
		return where + ", on " + count(n, "node")
	case n > 0:
		return where + ", on " + list(f.Nodes)
	}
	return where
}

// findings begin with the variant whose pods fared worst, and go on within one by
// how often they were the strongest.
func (v *view) findings() []finding {
	v.diagnose()
	var all []finding
	worstFirst := slices.SortedStableFunc(slices.Values(v.variants), func(a, b *variant) int {
		p95 := func(vr *variant) float64 { return vr.ready.Stat(scenarios.StatP95).Low }
		return cmp.Or(b.rate.Hits-a.rate.Hits, b.ready.Unfinished()-a.ready.Unfinished(), cmp.Compare(p95(b), p95(a)))
	})
	for _, vr := range worstFirst {
		var found []finding
		strongest := map[diagnose.Cause]int{}
		for _, t := range vr.valid {
			for rank, f := range t.diagnosis.Findings {
				i := slices.IndexFunc(found, func(seen finding) bool { return seen.Cause == f.Cause })
				if i < 0 {
					f.Variant, f.Rounds = vr.Name, nil
					i, found = len(found), append(found, finding{Finding: f, Trials: len(vr.valid)})
				}
				if !slices.Contains(found[i].Rounds, t.Round) {
					found[i].Rounds = append(found[i].Rounds, t.Round)
				}
				if len(t.Nodes) > 1 && f.Node != "" && !slices.Contains(found[i].Nodes, f.Node) {
					found[i].Nodes = append(found[i].Nodes, f.Node)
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
