// Package stats holds the statistics that verdicts and searches rest on: values
// that are known only to a range, exact rank intervals, and rates.
package stats

import (
	"cmp"
	"encoding/json"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/aclements/go-moremath/vec"

	"github.com/podstall/podstall/internal/quantity"
)

// A Range holds a value that is known only to lie between Low and High. The
// time of a pod that never started runs from the end of its watch to +Inf.
type Range struct {
	Low  float64 `json:"low"`
	High float64 `json:"high"`
}

// Exactly is a value that is known.
func Exactly(v float64) Range { return Range{v, v} }

// AtLeast is a value that was not seen by the time v. AtLeast(0) is wholly unknown.
func AtLeast(v float64) Range { return Range{v, math.Inf(1)} }

// Exact reports whether the value is known.
func (r Range) Exact() bool { return r.Low == r.High }

// Bounded reports whether the value has an upper limit.
func (r Range) Bounded() bool { return !math.IsInf(r.High, 1) }

// MarshalJSON writes an unbounded end as null, as JSON has no infinity.
func (r Range) MarshalJSON() ([]byte, error) {
	return json.Marshal(struct {
		Low  *float64 `json:"low"`
		High *float64 `json:"high"`
	}{Finite(r.Low), Finite(r.High)})
}

// Finite returns v for JSON, which writes nil in place of an infinity.
func Finite(v float64) *float64 {
	if math.IsInf(v, 0) {
		return nil
	}
	return &v
}

// Seconds formats r as a time: "1.52 s", or "> 600 s" when it is unbounded.
func (r Range) Seconds() string { return r.Format(quantity.Seconds) }

// Format writes r in a unit: "48.0 MiB", "1.20 to 1.52 s" or "≥ 80".
func (r Range) Format(unit quantity.Unit) string {
	low, high := unit.Format(r.Low), unit.Format(r.High)
	if unit == quantity.Seconds {
		// Times of a few milliseconds keep a digit more than the unit gives them.
		low, high = Figure(r.Low)+" s", Figure(r.High)+" s"
	}
	switch {
	case !r.Bounded() && unit == quantity.Count:
		// A wait that has not ended is longer than its bound, but a count may equal it.
		return "≥ " + low
	case !r.Bounded():
		return "> " + low
	case low != high:
		return strings.TrimSuffix(low, " s") + " to " + high
	}
	return low
}

// Figure keeps about three significant digits, and never uses an exponent.
func Figure(v float64) string {
	switch size := math.Abs(v); {
	case math.IsInf(v, 1):
		return "∞"
	case size >= 99.95 || size == 0:
		return fmt.Sprintf("%.0f", v)
	case size >= 9.995:
		return fmt.Sprintf("%.1f", v)
	case size >= 0.1:
		return fmt.Sprintf("%.2f", v)
	}
	return fmt.Sprintf("%.3f", v)
}

// A Distribution is a set of times, some of which may be unbounded.
type Distribution struct {
	// The two ends are sorted separately. A percentile never falls when a time grows,
	// so it lies between the same percentile of the lows and of the highs.
	lows, highs []float64
}

// NewDistribution sorts times into a Distribution.
func NewDistribution(times []Range) Distribution {
	exact := make([]float64, 0, len(times))
	var lows, highs []float64
	for _, t := range times {
		if t.Exact() {
			exact = append(exact, t.Low)
		} else {
			lows, highs = append(lows, t.Low), append(highs, t.High)
		}
	}
	slices.Sort(exact)
	if lows == nil {
		return Distribution{exact, exact}
	}
	// The others are usually few and the largest, which leaves these sorts little to do.
	d := Distribution{slices.Concat(exact, lows), slices.Concat(exact, highs)}
	slices.Sort(d.lows)
	slices.Sort(d.highs)
	return d
}

// Len counts the times.
func (d Distribution) Len() int { return len(d.lows) }

// Finished returns the times that were seen, sorted.
func (d Distribution) Finished() []float64 {
	n, _ := slices.BinarySearch(d.highs, math.Inf(1))
	return d.highs[:n]
}

// Unfinished counts the times that are unbounded.
func (d Distribution) Unfinished() int { return d.Len() - len(d.Finished()) }

// SeenTotal adds up the lower ends, so the true total is at least this.
func (d Distribution) SeenTotal() float64 { return vec.Sum(d.lows) }

// A Stat names a nearest-rank percentile.
type Stat string

// The statistics.
const (
	P50 Stat = "p50"
	P95 Stat = "p95"
	P99 Stat = "p99"
	Max Stat = "max"
)

// Choices lists the values that a Stat may have.
func (Stat) Choices() []string { return []string{string(P50), string(P95), string(P99), string(Max)} }

// Stat returns a nearest-rank percentile. For an empty set it is unknown, not zero.
func (d Distribution) Stat(stat Stat) Range {
	if d.Len() == 0 {
		return AtLeast(0)
	}
	percent := cmp.Or(map[Stat]int{P50: 50, P95: 95, P99: 99}[stat], 100)
	rank := (percent*d.Len() + 99) / 100
	return Range{d.lows[rank-1], d.highs[rank-1]}
}

// MedianInterval is the sign test's confidence interval for the true median. With too few values it is unknown.
func (d Distribution) MedianInterval(alpha float64) Range {
	cut := signCut(d.Len(), alpha)
	if cut == 0 {
		return AtLeast(0)
	}
	return Range{d.lows[cut-1], d.highs[d.Len()-cut]}
}

// Median returns the middle time, or the mean of the two in the middle.
func (d Distribution) Median() Range {
	if d.Len() == 0 {
		return AtLeast(0)
	}
	below, above := (d.Len()-1)/2, d.Len()/2
	return Range{(d.lows[below] + d.lows[above]) / 2, (d.highs[below] + d.highs[above]) / 2}
}
