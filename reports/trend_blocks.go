package reports

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/podstall/podstall/internal/lists"
	"github.com/podstall/podstall/internal/quantity"
	"github.com/podstall/podstall/internal/stats"
	"github.com/podstall/podstall/internal/words"
	"github.com/podstall/podstall/reports/render"
	"github.com/podstall/podstall/reports/render/chart"
)

func (t *trends) Document() render.Document {
	shifts := newTable("History", "Quantity", "From", "To", "Ratio", "Last before", "First after", "Changed there")
	for _, c := range t.Changes {
		q := followed()[slices.IndexFunc(followed(), func(q quantity.Quantity) bool { return q.Name == c.Metric })]
		name := string(c.Metric)
		if c.Worst {
			name += ", worst"
		}
		ratio := none
		if c.Ratio != nil {
			ratio = stats.Figure(*c.Ratio) + "×"
		}
		shifts.Add(c.History, name, q.Unit.Format(c.From), q.Unit.Format(c.To), ratio, c.Before, c.After,
			orNone(joined("; ", c.Versions, c.Setting)))
	}
	doc := render.Of(t.headline(), shifts, render.Titled("Failures", render.List(t.Failures)),
		render.Titled("What could hide a shift", render.List(t.Doubts)), render.Titled("Notes", render.List(t.Notes)))
	doc.Title = "Trend"
	doc.Subtitle = fmt.Sprintf("%s, from %s to %s",
		words.Count(len(t.Runs), "run"), day(t.Runs[0]), day(t.Runs[len(t.Runs)-1]))
	for i, h := range t.Histories {
		table := newTable("Quantity", "Runs", "First", "Median", "Last", "Oldest to newest")
		var charts render.Columns
		for _, q := range h.quantities() {
			values := lists.Map(h.measuring(q), func(e *trendEntry) stats.Range { return e.Values[q.Name] })
			first, median, last := values[0], stats.NewDistribution(values).Median(), values[len(values)-1]
			table.Add(trendTitle(q), fmt.Sprint(len(values)),
				first.Format(q.Unit), median.Format(q.Unit), last.Format(q.Unit), sparkline(values))
			charts = append(charts, t.chart(h, q))
		}
		body := blocks{render.Titled(fmt.Sprintf("%s: %s", h.Name, words.Count(len(h.entries), "run")), table)}
		if h.Apart != "" {
			body = append(body,
				render.Footnote("This is shown separately from the first history, because it differs in "+h.Apart+"."))
		}
		doc.Sections = append(doc.Sections,
			render.Section{ID: fmt.Sprint("history-", i+1), Blocks: append(body, charts)})
	}
	return doc
}

func day(r *trendRun) string { return r.StartedAt.UTC().Format(time.DateOnly) }

func trendTitle(q quantity.Quantity) string {
	if q == failedTrials() {
		return string(q.Name)
	}
	return fmt.Sprintf("%s, %s", q.Name, trendStat(q))
}

func (t *trends) headline() render.Headline {
	metrics := lists.Unique(lists.Map(t.Changes, func(c change) string { return string(c.Metric) }))
	const unmarked = "No shift is marked, but "
	h := render.Headline{Label: strings.ToUpper(string(t.Outcome[:1])) + string(t.Outcome[1:])}
	h.Text = map[trendOutcome]string{
		trendShifted: fmt.Sprintf("%s, in %s.", words.Count(len(t.Changes), "shift"), words.And(metrics)),
		trendFailing: unmarked + "some trials crashed or had pods that stalled.",
		trendTooFewRuns: unmarked + fmt.Sprintf("with fewer than %d runs, only a very large shift can be detected.",
			enoughRuns),
		trendCannotTell: unmarked + "these runs could hide one.",
		trendSteady:     "No quantity shifted by more than its usual noise, and a lasting doubling is ruled out.",
	}[t.Outcome]
	if len(t.Histories) > 1 {
		h.Text += fmt.Sprintf(" Each variant and workload has its own history; there are %d.", len(t.Histories))
	}
	return h
}

// sparkline draws the newest values, from zero up to the largest.
func sparkline(values []stats.Range) string {
	const width = 40
	values = values[max(0, len(values)-width):]
	var span extent
	span.include(lists.Map(values, func(r stats.Range) float64 { return r.Low })...)
	levels := []rune("▁▂▃▄▅▆▇█")
	return string(lists.Map(values, func(r stats.Range) rune {
		return levels[int(math.Round(r.Low/cmp.Or(span.high, 1)*float64(len(levels)-1)))]
	}))
}

func (t *trends) chart(h *history, q quantity.Quantity) render.Figure {
	entries := h.measuring(q)
	suffix, size := axisUnit(q.Unit)
	c := chart.Chart{
		Title: trendTitle(q), Height: 130, Lines: []chart.Line{{Thin: true}},
		Caption: fmt.Sprintf("By run, from %s to %s.", day(entries[0].run), day(entries[len(entries)-1].run)),
	}
	var span extent
	for i, e := range entries {
		value := e.Values[q.Name]
		at := chart.Point{X: float64(i + 1), Y: value.Low / size}
		span.include(at.Y)
		c.Lines[0].Points = append(c.Lines[0].Points, at)
		c.Mark(0, at, fmt.Sprintf("%s, %s: %s", e.run.Dir, day(e.run), value.Format(q.Unit)), !value.Bounded())
		isHere := func(c change) bool { return c.History == h.Name && c.Metric == q.Name && c.After == e.run.Dir }
		if slices.ContainsFunc(t.Changes, isHere) {
			c.Rules = append(c.Rules, chart.Label{At: at.X - 0.5, Text: day(e.run)})
		}
	}
	c.X, c.Y = chart.Linear(float64(len(entries)), ""), chart.Linear(span.high, suffix)
	return render.Figure{Chart: c}
}
