package reports

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/podstall/podstall/internal/lists"
	"github.com/podstall/podstall/internal/quantity"
	"github.com/podstall/podstall/internal/stats"
	"github.com/podstall/podstall/internal/words"
	"github.com/podstall/podstall/reports/compare"
	"github.com/podstall/podstall/reports/render"
)

// A comparison is reported by itself, whatever its timings came from.
type comparison struct {
	*compare.Result
	title string
}

func (c comparison) Document() render.Document {
	warnings := render.List(lists.Map(c.Warnings, func(w string) string { return "Warning: " + w }))
	top := blocks{checkHeadline(c.Check, "Pass", "Fail")}
	top = append(append(top, Violations(c.Violations)...), NewMessages(c.NewMessages), gateCharts(c.Result))
	doc := render.Of(slices.Concat(top, verdictTables(c.Result), blocks{warnings})...)
	doc.Title = c.title
	return doc
}

func (c comparison) writeSVG(w io.Writer) error {
	if len(c.Comparisons) == 0 {
		return errors.New("the scenario has no gate, so there is nothing to draw; give a limit such as --max-ratio 1.2")
	}
	_, err := io.WriteString(w, spreadChart(c.Gate, sides(c.Result)).Document())
	return err
}

// verdictTables has a table for each gate, with its limits and the reasons for
// what did not pass and is not the headline.
func verdictTables(all *compare.Result) (tables blocks) {
	for _, result := range all.Each() {
		if len(result.Comparisons) == 0 {
			continue
		}
		var reasons render.List
		for _, c := range result.Comparisons {
			if c.Verdict != compare.Pass && c.Check != all.Check {
				reasons = append(reasons, c.String())
			}
		}
		tables = append(tables, comparisonTable(result), render.Footnote(limits(result)), ratioNote(result), reasons)
	}
	return tables
}

// ratioNote explains a table whose ratio is not that of its typical values.
func ratioNote(result *compare.Result) render.Footnote {
	if !slices.ContainsFunc(result.Comparisons, func(c compare.Comparison) bool { return !c.MediansAgree() }) {
		return ""
	}
	return "The ratio is estimated from all trials. " +
		"They vary a lot, so it differs from the ratio of the two typical values."
}

// comparisonTable has the verdict in its last column.
func comparisonTable(result *compare.Result) render.Table {
	heading := fmt.Sprintf("Typical %s", result.Gate.Stat)
	if result.Gate.Metric != quantity.Ready || result.Gate.Batch != "" {
		heading = "Typical " + result.Title()
	}
	stalled := "Stalled"
	if result.Gate.Metric.Quantity().Unit != quantity.Seconds {
		stalled = "Far above usual"
	}
	t := newTable("Variant", "Trials", stalled, heading, "Ratio", "Interval", "Verdict")
	add := func(s compare.Side, rest ...string) {
		value := none
		if s.Trials > 0 {
			value = s.Format(s.Typical)
		} else if s.Unmeasured > 0 {
			value = notMeasured
		}
		t.Add(append([]string{s.Name, fmt.Sprint(s.Trials), fmt.Sprint(s.Stalled), value}, rest...)...)
	}
	baseline := ""
	for _, c := range result.Comparisons {
		if c.Baseline == nil {
			add(c.Candidate, none, none, string(c.Verdict))
			continue
		}
		if c.Baseline.Name != baseline {
			baseline = c.Baseline.Name
			add(*c.Baseline, "baseline", "", "")
		}
		add(c.Candidate, c.RatioText(), c.IntervalText(), string(c.Verdict))
	}
	return t
}

// sides lists each variant of a comparison once.
func sides(result *compare.Result) (all []compare.Side) {
	for _, c := range result.Comparisons {
		isBaseline := func(s compare.Side) bool { return s.Name == c.Baseline.Name }
		if c.Baseline != nil && !slices.ContainsFunc(all, isBaseline) {
			all = append(all, *c.Baseline)
		}
		all = append(all, c.Candidate)
	}
	return all
}

// limits restates a gate.
func limits(result *compare.Result) string {
	g := result.Gate
	var parts []string
	if result.Comparisons[0].Baseline != nil && g.HasRatio() {
		parts = append(parts, fmt.Sprintf("at most %g× the baseline's", g.Ratio()))
		if g.Delta() > 0 {
			parts[0] += fmt.Sprintf(" (gaps up to %s are ignored)", compare.LimitText(g, g.Delta()))
		}
	}
	limit, limited := g.Limit()
	if limited && !result.EveryPod {
		parts = append(parts, "at most "+compare.LimitText(g, limit))
	}
	var sentences []string
	if len(parts) > 0 {
		sentences = append(sentences, fmt.Sprintf("a trial's %s may be %s.", result.Title(), words.And(parts)))
	}
	if g.Stat = stats.Max; limited && result.EveryPod {
		sentences = append(sentences, fmt.Sprintf("the %s may be at most %s.", g.Title(), compare.LimitText(g, limit)))
	}
	return "Limit: " + strings.Join(sentences, " Also, ")
}
