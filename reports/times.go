package reports

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/podstall/podstall/harness/results"
	"github.com/podstall/podstall/internal/lists"
	"github.com/podstall/podstall/internal/quantity"
	"github.com/podstall/podstall/internal/stats"
	"github.com/podstall/podstall/internal/words"
	"github.com/podstall/podstall/reports/diagnose/finding"
	"github.com/podstall/podstall/reports/render"
)

const (
	// none fills a cell that has no data.
	none        = "-"
	notMeasured = "not measured"
)

func seconds(s float64) string { return stats.Exactly(s).Seconds() }

func fraction(part, whole int) string { return fmt.Sprintf("%d/%d", part, whole) }

// summary gives how many of some times were seen, and then statistics of them.
func summary(d stats.Distribution, statistics ...stats.Stat) []string {
	return append([]string{fraction(len(d.Finished()), d.Len())},
		lists.Map(statistics, func(s stats.Stat) string { return stat(d, s) })...)
}

func stat(d stats.Distribution, s stats.Stat) string {
	if d.Len() == 0 {
		return none
	}
	return d.Stat(s).Seconds()
}

func (v *view) times() blocks {
	times := newTable("Variant", "Valid trials", "Pods ready", "Started p95", "Ready p50", "p95", "max")
	rates := newTable("Variant", "Symptom reproduced in")
	deletions := newTable("Variant", "Deleted pods gone", "Time to go p50", "max")
	for _, vr := range v.variants {
		ready := summary(vr.pool(quantity.Ready), stats.P50, stats.P95, stats.Max)
		times.Add(vr.Name, fraction(len(vr.valid), len(vr.trials)), fraction(readyPods(vr.valid...)),
			stat(vr.pool(quantity.Started), stats.P95), ready[1], ready[2], ready[3])
		if vr.Scenario.Symptom != nil || vr.rate.Trials > 0 {
			rates.Add(vr.Name, vr.rate.String())
		}
		if d := vr.pool(quantity.Deleted); d.Len() > 0 {
			deletions.Add(append([]string{vr.Name}, summary(d, stats.P50, stats.Max)...)...)
		}
	}
	return slices.Concat(blocks{times}, v.ratios(), blocks{rates, deletions})
}

// ratios is the run's comparison, with verdicts only if it has a gate.
func (v *view) ratios() blocks {
	switch {
	case v.comparison() == nil || len(v.valid) == 0:
		return nil
	case v.gated():
		return verdictTables(v.comparison())
	}
	return blocks{comparisonTable(v.comparison()).Columns(0, 1, 2, 3, 4, 5), ratioNote(v.comparison())}
}

// quantities has a row for each one that any variant measured, and names the rest.
func (v *view) quantities() blocks {
	table := v.quantityTable(func(quantity.Name, []stats.Range) bool { return true })
	absent := lists.Filter(quantity.Names(), func(name string) bool { return len(v.largest(quantity.Name(name))) == 0 })
	if len(absent) == 0 {
		return blocks{table}
	}
	return blocks{table, render.Footnote(fmt.Sprintf("%s: %s.", words.And(absent), notMeasured))}
}

// otherQuantities leaves out the times that the tables above it show, and counts that are always 0.
func (v *view) otherQuantities() blocks {
	return blocks{v.quantityTable(func(name quantity.Name, values []stats.Range) bool {
		shownAbove := name == quantity.Started || name == quantity.Ready || name == quantity.Deleted
		someAboveZero := slices.ContainsFunc(values, func(r stats.Range) bool { return r.High > 0 })
		return !shownAbove && (someAboveZero || name == v.subject.Name)
	})}
}

func (v *view) quantityTable(shown func(quantity.Name, []stats.Range) bool) render.Table {
	t := render.Table{Head: append([]string{"Largest, in a typical trial"}, v.variantNames()...)}
	for _, q := range quantity.All() {
		if all := v.largest(q.Name); len(all) == 0 || !shown(q.Name, all) {
			continue
		}
		t.Add(append([]string{string(q.Name)}, lists.Map(v.variants, func(vr *variant) string {
			values := vr.largest(q.Name)
			if len(values) == 0 {
				return notMeasured
			}
			cell := stats.NewDistribution(values).Median().Format(q.Unit)
			if len(values) < len(vr.valid) {
				cell += fmt.Sprintf(" (in %d of %d trials)", len(values), len(vr.valid))
			}
			return cell
		})...)...)
	}
	return narrow(t)
}

func (v *view) largest(name quantity.Name) []stats.Range {
	return lists.FlatMap(v.variants, func(vr *variant) []stats.Range { return vr.largest(name) })
}

// narrow turns a table with a column for each variant, if they are too many for a terminal.
func narrow(t render.Table) render.Table {
	const mostColumns = 6
	if len(t.Rows) > 0 && len(t.Head) > max(mostColumns, len(t.Rows)) {
		return t.Turned()
	}
	return t
}

// largest returns the largest value of each valid trial that measured a quantity.
func (vr *variant) largest(name quantity.Name) (values []stats.Range) {
	for _, t := range vr.valid {
		if value, ok := t.largest(name); ok {
			values = append(values, value)
		}
	}
	return values
}

func (t *trial) largest(name quantity.Name) (largest stats.Range, measured bool) {
	for _, r := range t.ranges(name) {
		largest, measured = stats.Range{Low: max(largest.Low, r.Low), High: max(largest.High, r.High)}, true
	}
	return largest, measured
}

func (v *view) variantNames() []string {
	return lists.Map(v.variants, func(vr *variant) string { return vr.Name })
}

func (v *view) trialTable() blocks {
	v.diagnose()
	table := newTable("Variant", "Round", "Pods ready", "Ready p50", "p95", "max", "Cluster up", "Setup", "Remarks")
	optional := func(s *float64) string {
		if s == nil {
			return none
		}
		return seconds(*s)
	}
	for _, t := range v.trials {
		figures := []string{none, none, none, none}
		if t.Valid {
			figures = summary(t.distribution(quantity.Ready), stats.P50, stats.P95, stats.Max)
			figures[0] = fraction(readyPods(t))
		}
		table.Add(slices.Concat([]string{t.Variant, fmt.Sprint(t.Round)}, figures,
			[]string{optional(t.ClusterUpSeconds), optional(t.SetupSeconds), t.remarks()})...)
	}
	return blocks{table}
}

func (t *trial) remarks() string {
	if !t.Valid {
		return "invalid: " + t.InvalidReason
	}
	remarks := lists.Unique(lists.Map(t.diagnosis.Findings, func(f finding.Finding) string { return string(f.Cause) }))
	if t.Reproduced != nil && *t.Reproduced {
		remarks = slices.Insert(remarks, 0, "reproduced")
	}
	remarks = append(remarks, lostReadiness(t))
	if t.Saturated {
		remarks = append(remarks, "machine saturated")
	}
	if t.Profiled {
		remarks = append(remarks, "profiled")
	}
	return joined(", ", remarks...)
}

// statisticsOf returns those that sum up a trial. Only pods' times are many and
// varied enough for percentiles.
func statisticsOf(q quantity.Quantity) []stats.Stat {
	if q.HasBatch() && q.Unit == quantity.Seconds {
		return []stats.Stat{stats.P50, stats.P95, stats.Max}
	}
	return []stats.Stat{stats.Max}
}

// deliveries says how the changes that steps made to objects reached running pods.
func (v *view) deliveries() blocks {
	table := newTable("Variant", "Changes seen in pods", "After p50", "max", "Never updates, by design")
	for _, vr := range v.variants {
		never := map[results.Never]int{}
		for _, t := range vr.valid {
			for _, c := range t.Changes {
				for _, d := range c.Deliveries {
					if d.Never != "" && (t.batch == "" || d.Batch == t.batch) {
						never[d.Never]++
					}
				}
			}
		}
		if awaited := vr.pool(quantity.Propagation); awaited.Len()+len(never) > 0 {
			ways := lists.Map(slices.Sorted(maps.Keys(never)),
				func(way results.Never) string { return fmt.Sprintf("%d (%s)", never[way], way) })
			table.Add(slices.Concat([]string{vr.Name}, summary(awaited, stats.P50, stats.Max),
				[]string{orNone(strings.Join(ways, ", "))})...)
		}
	}
	return blocks{table}
}
