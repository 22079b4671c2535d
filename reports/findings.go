package reports

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/podstall/podstall/harness/release"
	"github.com/podstall/podstall/internal/lists"
	"github.com/podstall/podstall/internal/quantity"
	"github.com/podstall/podstall/internal/stats"
	"github.com/podstall/podstall/internal/words"
	"github.com/podstall/podstall/reports/diagnose/finding"
	"github.com/podstall/podstall/reports/render"
)

// A shown finding is one cause in one variant, with the evidence of its worst trial.
type shown struct {
	finding.Finding
	// round is that of the worst trial, and rounds those of all that show the cause.
	round  int
	rounds []int
	// nodes are those that showed the cause, if the cluster has several.
	nodes []string
	// strongest counts the trials whose first finding it was.
	strongest int
}

// findings are in the order of how often they were the strongest.
func (vr *variant) findings() (found []shown) {
	for _, t := range vr.valid {
		for rank, f := range t.diagnosis.Findings {
			i := slices.IndexFunc(found, func(seen shown) bool { return seen.Cause == f.Cause })
			if i < 0 {
				i, found = len(found), append(found, shown{Finding: f, round: t.Round})
			}
			s := &found[i]
			if f.Weight > s.Weight {
				s.Finding, s.round = f, t.Round
			}
			s.rounds = lists.Unique(append(s.rounds, t.Round))
			if len(t.Nodes) > 1 && f.Node != "" {
				s.nodes = lists.Unique(append(s.nodes, f.Node))
			}
			if rank == 0 {
				s.strongest++
			}
		}
	}
	slices.SortStableFunc(found, func(a, b shown) int { return cmp.Compare(b.strongest, a.strongest) })
	return found
}

func (s shown) topic(vr *variant) render.Topic {
	where := fmt.Sprintf("%s, %d of %s", vr.Name, len(s.rounds), words.Count(len(vr.valid), "trial"))
	from := fmt.Sprintf("Evidence and remedies, from round %d", s.round)
	if len(s.nodes) > 0 {
		where += ", on " + words.Some(s.nodes, len(s.nodes))
		from += " on " + s.Node
	}
	s.Node = ""
	return finding.Topic(s.Finding, where, render.Details{Summary: from, Blocks: finding.Case(s.Finding)})
}

// findingTopics begin with the variant whose pods did worst.
func (v *view) findingTopics() (all blocks) {
	v.diagnose()
	worstFirst := slices.SortedStableFunc(slices.Values(v.variants), func(a, b *variant) int {
		x, y := a.pool(quantity.Ready), b.pool(quantity.Ready)
		return cmp.Or(b.rate.Hits-a.rate.Hits, y.Unfinished()-x.Unfinished(),
			cmp.Compare(y.Stat(stats.P95).Low, x.Stat(stats.P95).Low))
	})
	for _, vr := range worstFirst {
		found := vr.findings()
		for _, f := range found {
			all = append(all, f.topic(vr))
		}
		if len(found) == 0 && vr.rate.Hits > 0 {
			all = append(all,
				paragraphf("The symptom showed on %s, but podstall cannot name its cause from the evidence.", vr.Name))
		}
	}
	if len(all) == 0 && len(v.valid) > 0 {
		all = blocks{render.Paragraph("The evidence shows no cause of delay.")}
		if slices.ContainsFunc(v.valid, func(t *trial) bool { return len(t.diagnosis.Notes) > 0 }) {
			all = blocks{render.Paragraph(
				"No cause was found. The notes say what was seen, and what could not be read.")}
		}
	}
	leads := lists.FlatMap(v.valid, func(t *trial) []finding.Lead { return t.diagnosis.Leads })
	return append(all, finding.Leads(lists.Unique(leads)))
}

func (v *view) allNotes() blocks { return blocks{render.List(v.notes())} }

// closing ends a terminal's report. A long run's notes must not bury its results.
func (v *view) closing() blocks {
	const most = 12
	notes := v.notes()
	if len(notes) > most {
		notes = append(notes[:most], fmt.Sprintf("And %d more, in the HTML and JSON reports.", len(notes)-most))
	}
	differing, shared := v.briefVersions()
	about := joined("; ", v.run.Scenario.Name+": "+v.subtitle(), strings.Join(shared, ", "))
	return blocks{differing, render.List(notes), render.Paragraph(about)}
}

// notes gathers all that qualifies the figures, each thing once.
func (v *view) notes() []string {
	v.diagnose()
	v.profiled()
	notes := slices.Clone(v.run.Notes)
	if shard := v.run.Shard; shard.Count > 1 {
		notes = append(notes, fmt.Sprintf("This is shard %d/%d. "+
			"Give all the shards to `podstall compare` for the verdict.", shard.Index, shard.Count))
	}
	if v.gated() {
		notes = append(notes, v.comparison().Warnings...)
	}
	for _, t := range v.valid {
		note := release.ContainerdNote(t.Versions.Kubelet, t.Versions.Containerd)
		if note != "" && !slices.Contains(notes, note) {
			notes = append(notes, note)
		}
	}
	notes = append(notes, v.unchecked()...)
	// What keeps a trial from counting comes first, as a long list is cut short.
	var first, others []string
	trials := map[string][]*trial{}
	for _, t := range v.trials {
		own := slices.Concat(t.Notes, t.diagnosis.Notes, lists.Unique(t.unread))
		// A gate has its own warning for this.
		if t.Saturated && !v.gated() {
			own = append(own, "the machine was saturated, so other work may have slowed the pods")
		}
		if t.Profiled {
			own = append(own, "profiled, which costs the kubelet some CPU; compare it only with other profiled trials")
		}
		others = append(others, own...)
		grave := t.Unperformed()
		if !t.Valid {
			grave = []string{"invalid and left out: " + t.InvalidReason}
		}
		first, own = append(first, grave...), append(own, grave...)
		for _, text := range lists.Unique(own) {
			trials[text] = append(trials[text], t)
		}
	}
	for _, text := range lists.Unique(append(first, others...)) {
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
		own := lists.Filter(trials, func(t *trial) bool { return t.Variant == vr.Name })
		switch rounds := lists.Map(own, func(t *trial) string { return fmt.Sprint(t.Round) }); len(own) {
		case 0:
		case 1:
			parts = append(parts, vr.Name+", round "+rounds[0])
		case len(vr.trials):
			parts = append(parts, vr.Name+", every round")
		default:
			parts = append(parts, vr.Name+", rounds "+words.And(rounds))
		}
	}
	return strings.Join(parts, "; ")
}
