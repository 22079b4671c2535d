package reports

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/podstall/podstall/internal/lists"
	"github.com/podstall/podstall/internal/quantity"
	"github.com/podstall/podstall/internal/stats"
	"github.com/podstall/podstall/reports/compare"
	"github.com/podstall/podstall/reports/render"
	"github.com/podstall/podstall/reports/render/chart"
	"github.com/podstall/podstall/scenarios"
)

const rowHeight = 58

func (v *view) timeCharts() blocks {
	if len(v.valid) == 0 {
		return nil
	}
	charts := render.Columns{render.Figure{Chart: v.distributionChart(v.subject), File: v.chartFile}}
	// Start times get a chart only if they differ visibly from ready times.
	for _, name := range []quantity.Name{quantity.Ready, quantity.Started} {
		if name != v.subject.Name && slices.ContainsFunc(v.variants, (*variant).readyAfterStart) {
			charts = append(charts, render.Figure{Chart: v.distributionChart(name.Quantity())})
		}
	}
	switch result := v.comparison(); {
	case result == nil:
		g := v.firstGate()
		charts = append(charts, spreadChart(g, lists.Map(v.variants, func(vr *variant) compare.Side {
			return compare.Side{Name: vr.Name, Values: statOfEach(vr.valuesOf(g.Metric, g.Batch), g.Stat)}
		})))
	case v.gated():
		charts = append(charts, gateCharts(result)...)
	default:
		charts = append(charts, spreadChart(result.Gate, sides(result)), ratioChart(result, noLimit))
	}
	return blocks{charts}
}

func (vr *variant) readyAfterStart() bool {
	const visiblyLater = 1.1
	started, ready := vr.pool(quantity.Started), vr.pool(quantity.Ready)
	return ready.Unfinished() != started.Unfinished() || ready.Median().Low > visiblyLater*started.Median().Low
}

func gateCharts(all *compare.Result) (charts render.Columns) {
	for _, r := range all.Each() {
		if len(r.Comparisons) > 0 {
			charts = append(charts, spreadChart(r.Gate, sides(r)), ratioChart(r, r.Gate.Ratio()))
		}
	}
	return charts
}

// axisUnit gives a unit's suffix on an axis, and how much one step of that is.
func axisUnit(u quantity.Unit) (suffix string, size float64) {
	switch u {
	case quantity.Seconds:
		return " s", 1
	case quantity.Bytes:
		return " MiB", 1 << 20
	}
	return "", 1
}

// An extent is the span of the finite, positive values that it has been shown.
type extent struct{ low, high float64 }

func (e *extent) include(values ...float64) {
	for _, v := range values {
		if v > 0 && !math.IsInf(v, 1) {
			e.low, e.high = min(cmp.Or(e.low, v), v), max(e.high, v)
		}
	}
}

// distributionChart overlays the share of each variant's values that lie
// below each size. Those that were never seen make a last step, in a band of their own.
func (v *view) distributionChart(q quantity.Quantity) chart.Chart {
	c := chart.Chart{Title: fmt.Sprintf("%s: %s", q.Name, q.Meaning), Height: 210, Y: chart.Linear(100, "%")}
	suffix, size := axisUnit(q.Unit)
	var span extent
	for i, vr := range v.variants {
		d, series := vr.pool(q.Name), chart.Series(i)
		seen, legend := d.Finished(), vr.Name
		if d.Len() == 0 {
			c.Name(series, legend+": "+notMeasured)
			continue
		}
		points := make([]chart.Point, 1, len(seen)+2)
		for n, s := range seen {
			span.include(s / size)
			points = append(points, chart.Point{X: s / size, Y: 100 * float64(n+1) / float64(d.Len())})
		}
		if d.Unfinished() > 0 {
			c.Beyond, legend = "never", vr.Name+": "+unfinished(q, d)
			span.include(d.Stat(stats.Max).Low / size)
			points = append(points, chart.Point{X: math.Inf(1), Y: 100})
			c.Mark(series, chart.Point{X: math.Inf(1), Y: 100}, legend, true)
		}
		if median := d.Stat(stats.P50); median.Exact() {
			c.Mark(series, chart.Point{X: median.Low / size, Y: 50}, vr.Name+": p50 "+median.Format(q.Unit), false)
		}
		c.Lines = append(c.Lines, chart.Line{Series: series, Points: points, Steps: true})
		c.Name(series, legend)
	}
	c.X = chart.Fit(span.low, span.high, suffix)
	c.Caption = fmt.Sprintf("One value for each %s of all valid trials. A line further to the left has smaller values.",
		q.Per) + c.X.Note()
	return c
}

// spreadChart has a row for each variant and a mark for each of its trials.
func spreadChart(g scenarios.Gate, sides []compare.Side) render.Figure {
	unit := g.Metric.Quantity().Unit
	suffix, size := axisUnit(unit)
	c := chart.Chart{
		Title: "The " + g.Title() + " of each trial", Height: rowHeight * len(sides), Y: chart.Rows(len(sides)),
	}
	var span extent
	for row, side := range sides {
		c.Labels = append(c.Labels, chart.Label{At: -float64(row), Text: side.Name})
		for i, value := range side.Values {
			span.include(value.Low / size)
			if !value.Bounded() {
				c.Beyond = "never"
			}
			// Marks take turns on three heights, so that equal values do not hide each other.
			stagger := []float64{0, -0.07, 0.07}[i%3]
			at := chart.Point{X: value.High / size, Y: stagger - float64(row)}
			c.Mark(chart.Series(row), at, side.Name+": "+value.Format(unit), !value.Bounded())
		}
	}
	if limit, ok := g.Limit(); ok {
		span.include(limit / size)
		c.Rules = []chart.Label{{At: limit / size, Text: "limit " + unit.Format(limit)}}
	}
	c.X = chart.Fit(span.low, span.high, suffix)
	c.Caption = "Each mark is one trial. The comparison is between trials, not pods." + c.X.Note()
	return render.Figure{Chart: c}
}

// noLimit is the largest ratio where there is none.
var noLimit = math.Inf(1)

// ratioChart shows each ratio's interval beside the limit.
func ratioChart(result *compare.Result, limit float64) render.Figure {
	rows := lists.Filter(result.Comparisons, func(c compare.Comparison) bool {
		return c.Baseline != nil && c.Interval != stats.AtLeast(0)
	})
	if len(rows) == 0 {
		return render.Figure{}
	}
	c := chart.Chart{
		Title: "Ratio to the baseline", Caption: "Of the " + result.Title() + ". The line is the ratio's interval.",
		Height: rowHeight * len(rows), Y: chart.Rows(len(rows)),
	}
	span := extent{0.9, 1.1}
	if limit != noLimit {
		span.include(limit)
		c.Rules = []chart.Label{{At: limit, Text: fmt.Sprintf("limit %g×", limit)}}
	}
	all := sides(result)
	for row, r := range rows {
		y := -float64(row)
		series := chart.Series(slices.IndexFunc(all, func(s compare.Side) bool { return s.Name == r.Candidate.Name }))
		span.include(r.Interval.Low, r.Interval.High)
		if !r.Interval.Bounded() {
			c.Beyond = "∞"
		}
		at := chart.Point{X: cmp.Or(r.Ratio.Low, r.Ratio.High), Y: y}
		c.Labels = append(c.Labels, chart.Label{At: y, Text: r.Candidate.Name + ": " + r.RatioText()})
		ends := []chart.Point{{X: r.Interval.Low, Y: y}, {X: r.Interval.High, Y: y}}
		c.Lines = append(c.Lines, chart.Line{Series: series, Points: ends})
		c.Mark(series, at, r.RatioText()+", "+r.IntervalText(), !r.Ratio.Exact())
	}
	c.X = chart.Log(span.low, span.high, "×")
	return render.Figure{Chart: c}
}
