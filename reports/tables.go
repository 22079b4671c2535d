package reports

import (
	"fmt"
	"slices"
	"strings"

	"github.com/podstall/podstall/harness/results"
	"github.com/podstall/podstall/reports/compare"
	"github.com/podstall/podstall/reports/diagnose"
	"github.com/podstall/podstall/scenarios"
)

// A table holds plain text, which each format escapes in its own way.
type table struct {
	Head []string
	Rows [][]string
}

func (t *table) add(cells ...string) { t.Rows = append(t.Rows, cells) }

func (t table) empty() bool { return len(t.Rows) == 0 }

func (t table) columns(indexes ...int) table {
	pick := func(row []string) []string { return mapped(indexes, func(i int) string { return row[i] }) }
	return table{pick(t.Head), mapped(t.Rows, pick)}
}

// none fills a cell that has no data.
const none = "-"

func measure(gate scenarios.Gate) string { return fmt.Sprintf("%s %s time", gate.Stat, gate.Metric) }

func roundOf(t results.Trial) int { return t.Round }

func stat(d compare.Distribution, s scenarios.Stat) string {
	if d.Len() == 0 {
		return none
	}
	return d.Stat(s).Seconds()
}

func fraction(part, whole int) string { return fmt.Sprintf("%d/%d", part, whole) }

// timesTable has a row for each variant, in order.
func (v *view) timesTable() table {
	t := table{Head: []string{"Variant", "Valid trials", "Pods ready", "Started p95", "Ready p50", "p95", "max"}}
	for _, vr := range v.variants {
		t.add(vr.Name, fraction(len(vr.valid), len(vr.trials)), fraction(len(vr.ready.Finished()), vr.ready.Len()),
			stat(vr.started, scenarios.StatP95),
			stat(vr.ready, scenarios.StatP50), stat(vr.ready, scenarios.StatP95), stat(vr.ready, scenarios.StatMax))
	}
	return t
}

func (v *view) trialsTable() table {
	v.diagnose()
	t := table{Head: []string{"Variant", "Round", "Pods ready", "Ready p50", "p95", "max", "Cluster up", "Setup", "Remarks"}}
	optional := func(s *float64) string {
		if s == nil {
			return none
		}
		return seconds(*s)
	}
	for _, vr := range v.variants {
		for _, tr := range vr.trials {
			if !tr.Valid {
				t.add(vr.Name, fmt.Sprint(tr.Round), none, none, none, none, optional(tr.ClusterUpSeconds), optional(tr.SetupSeconds), "invalid: "+tr.InvalidReason)
				continue
			}
			remarks := unique(mapped(tr.diagnosis.Findings, func(f diagnose.Finding) string { return string(f.Cause) }))
			if tr.Reproduced != nil && *tr.Reproduced {
				remarks = slices.Insert(remarks, 0, "reproduced")
			}
			if tr.Saturated {
				remarks = append(remarks, "machine saturated")
			}
			ready := distribution(scenarios.MetricReady, tr)
			t.add(vr.Name, fmt.Sprint(tr.Round), fraction(len(ready.Finished()), ready.Len()),
				stat(ready, scenarios.StatP50), stat(ready, scenarios.StatP95), stat(ready, scenarios.StatMax),
				optional(tr.ClusterUpSeconds), optional(tr.SetupSeconds), strings.Join(remarks, ", "))
		}
	}
	return t
}

func (v *view) versionsTable() table {
	t := table{Head: []string{"Variant", "API server", "Kubelet", "containerd"}}
	for _, vr := range v.variants {
		read := vr.versions()
		t.add(vr.Name, orNone(read.Kubernetes), orNone(read.Kubelet), orNone(read.Containerd))
	}
	return t
}

func orNone(s string) string {
	if s == "" {
		return none
	}
	return s
}

func (v *view) ratesTable() table {
	t := table{Head: []string{"Variant", "Symptom reproduced in"}}
	for _, vr := range v.variants {
		if vr.Scenario.Symptom != nil || vr.rate.Trials > 0 {
			t.add(vr.Name, vr.rate.String())
		}
	}
	return t
}

// ratiosTable is the run's comparison, with verdicts only if it has a gate.
func (v *view) ratiosTable() table {
	if v.comparison == nil || len(v.validTrials()) == 0 {
		return table{}
	}
	t := comparisonTable(v.comparison)
	if !v.gated() {
		return t.columns(0, 1, 2, 3, 4, 5)
	}
	return t
}

func comparisonTable(result *compare.Result) table {
	t := table{Head: []string{"Variant", "Trials", "Stalled", fmt.Sprintf("Typical %s", result.Gate.Stat), "Ratio", "Interval", "Verdict"}}
	row := func(s compare.Side, rest ...string) []string {
		typical := none
		if s.Trials > 0 {
			typical = s.Typical.Seconds()
		}
		return append([]string{s.Name, fmt.Sprint(s.Trials), fmt.Sprint(s.Stalled), typical}, rest...)
	}
	baseline := ""
	for _, c := range result.Comparisons {
		if c.Baseline == nil {
			t.add(row(c.Candidate, none, none, string(c.Verdict))...)
			continue
		}
		if c.Baseline.Name != baseline {
			baseline = c.Baseline.Name
			t.add(row(*c.Baseline, "baseline", "", "")...)
		}
		t.add(row(c.Candidate, c.RatioText(), c.IntervalText(), string(c.Verdict))...)
	}
	return t
}

// sides lists each variant of a comparison once.
func sides(result *compare.Result) []compare.Side {
	var all []compare.Side
	for _, c := range result.Comparisons {
		if c.Baseline != nil && !slices.ContainsFunc(all, func(s compare.Side) bool { return s.Name == c.Baseline.Name }) {
			all = append(all, *c.Baseline)
		}
		all = append(all, c.Candidate)
	}
	return all
}

// otherReasons explains the comparisons that did not pass and are not the headline.
func otherReasons(result *compare.Result) []string {
	var reasons []string
	for _, c := range result.Comparisons {
		if c.Verdict != compare.Pass && c.Check != result.Check {
			reasons = append(reasons, c.String())
		}
	}
	return reasons
}

// limits restates a gate.
func limits(result *compare.Result) string {
	gate := result.Gate
	var parts []string
	if result.Comparisons[0].Baseline != nil {
		parts = append(parts, fmt.Sprintf("at most %g× the baseline's", gate.MaxRatio))
		if gate.MinDelta > 0 {
			parts[0] += fmt.Sprintf(" (gaps up to %s are ignored)", gate.MinDelta)
		}
	}
	if gate.Max > 0 {
		parts = append(parts, fmt.Sprintf("at most %s", gate.Max))
	}
	return fmt.Sprintf("Limit: a trial's %s may be %s.", measure(gate), list(parts))
}
