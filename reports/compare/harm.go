package compare

import (
	"cmp"
	"slices"

	"github.com/podstall/podstall/internal/quantity"
	"github.com/podstall/podstall/internal/stats"
	"github.com/podstall/podstall/scenarios"
)

// This file decides what else is looked at beside a gate's own number: every
// quantity of every pod, and the slow tail. Those checks only object. They need
// not prove that all is well, or each would make a pass harder to reach.

// watched lists the quantities to look at, in the order in which their harm is
// reported: those of the gates, and then all others that belong to pods.
func watched(gates []scenarios.Gate) []quantity.Quantity {
	var gated, others []quantity.Quantity
	for _, q := range quantity.All() {
		if slices.ContainsFunc(gates, func(g scenarios.Gate) bool { return g.Metric.Quantity() == q }) {
			gated = append(gated, q)
		} else if q.HasBatch() {
			others = append(others, q)
		}
	}
	return slices.Concat([]quantity.Quantity{quantity.Unready()}, gated, others)
}

// Harm looks only for evidence that a candidate did worse, within the limits of some
// gates. Unlike a gate it does not prove that all is well, so one round can pass.
func Harm(limits []scenarios.Gate, src Source) (Check, error) {
	src.gates = limits
	l, err := lineUp([]scenarios.Gate{DefaultGate()}, []*Source{&src})
	if err != nil {
		return Check{}, err
	}
	err = l.findHarm(nil)
	checks := append(src.breakages(),
		Check{Verdict: Pass, Reason: "The candidate's pods did no worse than the baseline's."})
	for _, p := range l.pairs {
		for _, o := range p.objections {
			checks = append(checks, o.Check)
		}
	}
	return gravest(checks), err
}

// findHarm gives each pair the objections that hold whatever a gate measures.
func (l lineup) findHarm(gates []scenarios.Gate) error {
	// A scenario's gate still sets the limits for its pods when flags choose another.
	limits := slices.Concat(gates, withDefaults(l.sources[len(l.sources)-1].gates))
	for i, p := range l.pairs {
		l.pairs[i].objections = append(p.objections, p.checkViolations()...)
	}
	for _, q := range watched(gates) {
		for _, src := range l.sources {
			if err := src.load(q, false); err != nil {
				return err
			}
		}
		for i := range l.pairs {
			p := &l.pairs[i]
			if q == quantity.Unready() {
				p.objections = append(p.objections, p.match(DefaultGate(), q).checkAnyReady()...)
			}
			for _, grp := range groupBatches(q, batchesOf(q, p.candidate, cmp.Or(p.baseline, p.candidate)), limits) {
				p.objections = append(p.objections, p.harmIn(grp, gates)...)
			}
		}
	}
	return nil
}

// A group is some batches whose values of a quantity have the same limits.
type group struct {
	quantity quantity.Quantity
	batches  []string
	// gate covers the group, and is zero if none does. limits is that gate turned to the
	// group's quantity, or the default gate.
	gate, limits scenarios.Gate
}

// groupBatches gives each batch the gate that fits it best.
func groupBatches(q quantity.Quantity, batches []string, gates []scenarios.Gate) (groups []group) {
	gates = slices.DeleteFunc(slices.Clone(gates), func(g scenarios.Gate) bool { return !covers(g, q) })
	// A gate on the quantity itself comes first, and then one on the batch itself.
	rank := func(g scenarios.Gate) float64 { return 2*oneIf(g.Metric.Quantity() != q) + oneIf(g.Batch == "") }
	slices.SortStableFunc(gates, func(a, b scenarios.Gate) int { return cmp.Compare(rank(a), rank(b)) })
	byGate := make([][]string, 1+len(gates))
	for _, batch := range batches {
		i := slices.IndexFunc(gates, func(g scenarios.Gate) bool { return g.Batch == "" || g.Batch == batch })
		byGate[1+i] = append(byGate[1+i], batch)
	}
	for i, gate := range append([]scenarios.Gate{{}}, gates...) {
		if len(byGate[i]) == 0 {
			continue
		}
		g := gate.WithDefaults()
		if g.Metric = q.Name; len(byGate[i]) == 1 && len(batches) > 1 {
			g.Batch = byGate[i][0]
		}
		groups = append(groups, group{q, byGate[i], gate, g})
	}
	return groups
}

// covers reports whether a gate sets the limits for a quantity. The two times of a
// pod's start share their limits, but no limit on started alone bounds ready.
func covers(g scenarios.Gate, q quantity.Quantity) bool {
	switch metric := g.Metric; {
	case metric == quantity.Ready && q.Name == quantity.Started:
		return true
	case metric == quantity.Started && q.Name == quantity.Ready:
		return g.HasRatio()
	default:
		return metric == q.Name
	}
}

// harmIn looks for each way in which a group of pods can do worse.
func (p pair) harmIn(grp group, judged []scenarios.Gate) (found []objection) {
	q, g := grp.quantity, grp.limits
	whole := p.match(g, q, grp.batches...)
	// An absolute limit stands in for the ratio only while it is judged or kept. Flags may choose another gate.
	if limit, _ := g.Limit(); !g.HasRatio() && !slices.Contains(judged, grp.gate) {
		if stats.NewDistribution(whole.candidate.stats(cmp.Or(g.Stat, stats.Max))).Stat(stats.Max).High > limit {
			g.MaxRatio = DefaultGate().MaxRatio
			whole.gate = g
		}
	}
	var parts []match
	if len(grp.batches) > 1 {
		for _, g.Batch = range grp.batches {
			parts = append(parts, p.match(g, q))
		}
	}
	if q.Unit == quantity.Seconds {
		found = append(found, whole.checkInvalidTrials()...)
	}
	for _, m := range append([]match{whole}, parts...) {
		found = append(found, m.checkLostPods()...)
	}
	switch {
	case p.baseline == nil || q == quantity.Unready() || !g.HasRatio():
		return found
	case q.Unit == quantity.Count && grp.gate == (scenarios.Gate{}):
		return append(found, whole.checkEvents()...)
	}

	// A gate that names its statistic has chosen which pods count.
	statistics := []stats.Stat{g.Stat}
	if g.Stat == "" {
		statistics = []stats.Stat{stats.Max, stats.P50}
	}
	for _, stat := range statistics {
		whole.gate.Stat = stat
		if !slices.ContainsFunc(judged, whole.isJudgedBy) {
			found = append(found, whole.checkGrowth()...)
		}
		for _, m := range parts {
			m.gate.Stat = stat
			found = append(found, m.checkProvenGrowth(farMargin)...)
		}
	}
	if g.Stat == "" {
		found = append(found, whole.checkSlowTrials()...)
	}
	return found
}

// isJudgedBy reports whether a gate's own ratio is this match's.
func (m match) isJudgedBy(g scenarios.Gate) bool {
	return g.Metric == m.gate.Metric && g.Batch == m.gate.Batch && g.Statistic() == m.gate.Stat
}

// inBatch is the end of a sentence about a match's pods.
func (m match) inBatch() string {
	if m.gate.Batch == "" {
		return ""
	}
	return " in batch " + m.gate.Batch
}
