package reports

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/podstall/podstall/internal/lists"
	"github.com/podstall/podstall/internal/quantity"
	"github.com/podstall/podstall/internal/stats"
	"github.com/podstall/podstall/reports/render"
	"github.com/podstall/podstall/reports/render/chart"
)

// curves has a family for each number of the matrix and each quantity, with a
// curve for each setting of the rest.
func (v *view) curves() (families [][]curve) {
	if len(v.stored.Scenario.Matrix) == 0 {
		return nil
	}
	differing, _ := v.settings()
	var axes [][]string
	for _, axis := range differing.Rows {
		// One path of a matrix may set the same number in several batches.
		if !isNumber(axis) || slices.ContainsFunc(axes, func(earlier []string) bool { return follows(axis, earlier) }) {
			continue
		}
		axes = append(axes, axis)
		groups := v.alongside(axis, differing.Rows)
		for _, q := range quantity.All() {
			var family []curve
			for _, group := range groups {
				c := curve{Path: axis[0], Where: v.sharedName(group), Quantity: q.Name}
				for _, i := range group {
					// Zero has no logarithm, so such a variant is left out.
					if at, _ := strconv.ParseFloat(axis[1+i], 64); at > 0 {
						for _, value := range v.variants[i].largest(q.Name) {
							c.Points = append(c.Points, growthPoint{at, value})
						}
					}
				}
				if !slices.ContainsFunc(c.Points, func(p growthPoint) bool { return p.Value.High > 0 }) {
					continue
				}
				if c.Fit, c.Unfit = fitPowerLaw(c.Points); len(family) > 0 {
					c.Contrast = contrastOf(c, family[0])
				}
				family = append(family, c)
			}
			if len(family) > 0 {
				families = append(families, family)
			}
		}
	}
	return families
}

// alongside groups the variants, by index, that differ only along an axis.
func (v *view) alongside(axis []string, settings [][]string) [][]int {
	others := slices.DeleteFunc(slices.Clone(settings), func(s []string) bool { return follows(s, axis) })
	var keys []string
	groups := map[string][]int{}
	for i := range v.variants {
		key := fmt.Sprintf("%q", lists.Map(others, func(s []string) string { return s[1+i] }))
		keys, groups[key] = append(keys, key), append(groups[key], i)
	}
	return lists.Map(lists.Unique(keys), func(key string) []int { return groups[key] })
}

// sharedName keeps the parts of a matrix's names that some variants have in common.
func (v *view) sharedName(group []int) string {
	parts := strings.Split(v.variants[group[0]].Name, ",")
	for _, i := range group {
		own := strings.Split(v.variants[i].Name, ",")
		parts = lists.Filter(parts, func(part string) bool { return slices.Contains(own, part) })
	}
	return strings.Join(parts, ",")
}

// isNumber reports whether a setting, given as its path and then each variant's
// value, is a number in all of them. One that is left out is zero.
func isNumber(setting []string) bool {
	isVersion := slices.Contains([]string{"cluster.kubernetes", "cluster.kubelet", "cluster.containerd"}, setting[0])
	return !isVersion && !slices.ContainsFunc(setting[1:], func(value string) bool {
		n, err := strconv.ParseFloat(value, 64)
		return value != none && (err != nil || math.IsInf(n, 0))
	})
}

// follows reports whether variants that agree in one setting always agree in another.
func follows(setting, leader []string) bool {
	seen := map[string]string{}
	for i := 1; i < len(leader); i++ {
		if was, ok := seen[leader[i]]; ok && was != setting[i] {
			return false
		}
		seen[leader[i]] = setting[i]
	}
	return true
}

func (v *view) growth() blocks {
	t := newTable("Quantity", "Grows with", "Where", "Exponent (95% interval)", "Against the first (95% interval)")
	for _, c := range slices.Concat(v.curves()...) {
		against := none
		if k := c.Contrast; k != nil {
			against = fmt.Sprintf("%s× at %g (%s to %s)",
				stats.Figure(k.Ratio), k.At, stats.Figure(k.Low), stats.Figure(k.High))
		}
		t.Add(string(c.Quantity), c.Path, orNone(c.Where), c.exponent(), against)
	}
	if len(t.Rows) == 0 {
		return nil
	}
	return blocks{t, render.Footnote("The fit uses each trial's largest value. An exponent of 1 is linear growth, " +
		"and 2 is quadratic. A fixed cost lowers the exponent, which holds only for the sizes that were run.")}
}

func (c curve) exponent() string {
	if c.Fit == nil {
		return "none: " + c.Unfit
	}
	return fmt.Sprintf("%.2f (%.2f to %.2f)", c.Fit.Exponent, c.Fit.Low, c.Fit.High)
}

func (v *view) growthCharts() blocks {
	return blocks{render.Columns(lists.Map(v.curves(), growthChart))}
}

func growthChart(curves []curve) render.Block {
	q := curves[0].Quantity.Quantity()
	suffix, size := axisUnit(q.Unit)
	c := chart.Chart{Title: fmt.Sprintf("%s, by %s", q.Name, curves[0].Path), Height: 150}
	c.Caption = "A mark for each trial. Both scales are logarithmic."
	var xs, ys extent
	for i, curve := range curves {
		series := chart.Series(i)
		for _, p := range curve.Points {
			xs.include(p.At)
			ys.include(p.Value.Low / size)
			c.Mark(series, chart.Point{X: p.At, Y: p.Value.Low / size}, p.Value.Format(q.Unit), !p.Value.Bounded())
		}
		if fit := curve.Fit; fit != nil {
			on := func(at float64) chart.Point {
				y := fit.Factor * math.Pow(at, fit.Exponent) / size
				ys.include(y)
				return chart.Point{X: at, Y: y}
			}
			ends := []chart.Point{on(curve.sizes()[0]), on(slices.Max(curve.sizes()))}
			c.Lines = append(c.Lines, chart.Line{Series: series, Points: ends})
		}
		c.Name(series, joined(": ", curve.Where, "exponent "+curve.exponent()))
	}
	c.X, c.Y = chart.Log(xs.low, xs.high, ""), chart.Log(ys.low, ys.high, suffix)
	return render.Figure{Chart: c}
}
