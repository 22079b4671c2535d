package reports

import (
	"maps"
	"math"
	"slices"

	"github.com/podstall/podstall/internal/lists"
	"github.com/podstall/podstall/internal/quantity"
	"github.com/podstall/podstall/internal/stats"
)

// A trendSeries is one number from each run of a history that has a usable one.
type trendSeries struct {
	quantity quantity.Quantity
	entries  []*trendEntry
	// values are lower bounds where they are not exact.
	values []float64
	// outliers are the runs that were left out, as they lie far from their neighbours.
	outliers []*trendEntry
}

func typicalValues(e *trendEntry) map[quantity.Name]stats.Range { return e.Values }

func worstValues(e *trendEntry) map[quantity.Name]stats.Range { return e.worst }

// vague reports whether a range is wide enough for a shift to lie inside it.
func vague(r stats.Range) bool { return r.High > 1.5*r.Low+1 }

func newTrendSeries(
	q quantity.Quantity, entries []*trendEntry, of func(*trendEntry) map[quantity.Name]stats.Range,
) trendSeries {
	ranges := lists.Map(entries, func(e *trendEntry) stats.Range { return of(e)[q.Name] })
	usual := stats.NewDistribution(slices.DeleteFunc(slices.Clone(ranges), vague)).Median().Low
	s := trendSeries{quantity: q}
	for i, r := range ranges {
		// A lower bound below the known values says nothing against them.
		if !vague(r) || r.Low >= usual {
			s.entries, s.values = append(s.entries, entries[i]), append(s.values, r.Low)
		}
	}
	for _, i := range slices.Backward(findOutliers(s.logs(finestTime))) {
		s.outliers = slices.Insert(s.outliers, 0, s.entries[i])
		s.entries, s.values = slices.Delete(s.entries, i, i+1), slices.Delete(s.values, i, i+1)
	}
	return s
}

const (
	// finestTime is the least number of seconds that a trial tells apart.
	finestTime = 0.001
	// negligibleTime keeps the jitter of times of a few milliseconds from being a doubt.
	negligibleTime = 0.1
)

// logs adds a little to each value, as zero has no logarithm: these seconds, or else 1.
func (s trendSeries) logs(seconds float64) []float64 {
	least := 1.0
	if s.quantity.Unit == quantity.Seconds {
		least = seconds
	}
	return lists.Map(s.values, func(v float64) float64 { return math.Log(v + least) })
}

func (s trendSeries) changes(alpha float64) (all []change) {
	bounds := slices.Concat([]int{0}, findShifts(s.logs(finestTime), alpha), []int{len(s.values)})
	level := func(i int) float64 { return median(s.values[bounds[i]:bounds[i+1]]) }
	for i := 1; i < len(bounds)-1; i++ {
		before, after := s.entries[bounds[i]-1], s.entries[bounds[i]]
		c := change{
			Before: before.run.Dir, After: after.run.Dir, History: after.History,
			Metric: s.quantity.Name, From: level(i - 1), To: level(i),
		}
		if c.From == c.To {
			continue
		}
		if c.From > 0 {
			c.Ratio = new(c.To / c.From)
		}
		c.Versions, c.Setting = after.since(before)
		all = append(all, c)
	}
	return all
}

// changesOf looks for a quantity's shifts in three ways, which share alpha. Each
// later way sees what the earlier ones cannot.
func (h *history) changesOf(q quantity.Quantity, alpha float64) []change {
	entries := h.measuring(q)
	all := newTrendSeries(q, entries, typicalValues).changes(0.8 * alpha)
	if len(all) > 0 {
		return all
	}
	// Where runs take turns on unlike hosts, the difference between those passes for noise.
	for rest := slices.Clone(entries); len(rest) > 0; {
		setting := rest[0].setting
		same := func(e *trendEntry) bool { return maps.Equal(e.setting, setting) }
		if alike := lists.Filter(rest, same); len(alike) < len(entries) {
			share := float64(len(alike)) / float64(len(entries))
			all = append(all, newTrendSeries(q, alike, typicalValues).changes(0.1*alpha*share)...)
		}
		rest = slices.DeleteFunc(rest, same)
	}
	if len(all) > 0 {
		return all
	}
	// The median trial hides a minority of slow trials, and its p95 a few slow pods.
	all = newTrendSeries(q, entries, worstValues).changes(0.1 * alpha)
	for i := range all {
		all[i].Worst = true
	}
	return all
}
