package compare

import (
	"encoding/json"
	"fmt"
	"math"
	"slices"

	"github.com/podstall/podstall/harness/results"
	"github.com/podstall/podstall/scenarios"
)

// A Range holds a value that is known only to lie between Low and High. The
// time of a pod that never started runs from the end of its watch to +Inf.
type Range struct{ Low, High float64 }

func exactly(v float64) Range { return Range{v, v} }

func atLeast(v float64) Range { return Range{v, math.Inf(1)} }

// Exact reports whether the value is known.
func (r Range) Exact() bool { return r.Low == r.High }

// Bounded reports whether the value has an upper limit.
func (r Range) Bounded() bool { return !math.IsInf(r.High, 1) }

// MarshalJSON writes an unbounded end as null, as JSON has no infinity.
func (r Range) MarshalJSON() ([]byte, error) {
	return json.Marshal(struct {
		Low  *float64 `json:"low"`
		High *float64 `json:"high"`
	}{finite(r.Low), finite(r.High)})
}

func finite(v float64) *float64 {
	if math.IsInf(v, 0) {
		return nil
	}
	return &v
}

// Seconds formats r as a time: "1.52 s", or "> 600 s" when it is unbounded.
func (r Range) Seconds() string {
	switch {
	case !r.Bounded():
		return "> " + figure(r.Low) + " s"
	case figure(r.Low) != figure(r.High):
		return figure(r.Low) + " to " + figure(r.High) + " s"
	}
	return figure(r.Low) + " s"
}

// figure keeps about three significant digits, and never uses an exponent.
func figure(v float64) string {
	switch size := math.Abs(v); {
	case size >= 99.95 || size == 0:
		return fmt.Sprintf("%.0f", v)
	case size >= 9.995:
		return fmt.Sprintf("%.1f", v)
	case size >= 0.1:
		return fmt.Sprintf("%.2f", v)
	}
	return fmt.Sprintf("%.3f", v)
}

// TimeOf returns a pod's time for a metric.
func TimeOf(pod *results.Pod, metric scenarios.Metric) Range {
	seen := pod.Ready
	if metric == scenarios.MetricStarted {
		seen = pod.Started
	}
	if seen == nil {
		return atLeast(pod.ObservedFor)
	}
	return exactly(*seen)
}

// A Distribution is a set of times, some of which may be unbounded.
type Distribution struct {
	// Each end is sorted by itself: a percentile grows with every time, so its
	// own ends are that percentile of the lows and of the highs.
	lows, highs []float64
}

// NewDistribution sorts times into a Distribution.
func NewDistribution(times []Range) Distribution {
	d := Distribution{make([]float64, len(times)), make([]float64, len(times))}
	for i, t := range times {
		d.lows[i], d.highs[i] = t.Low, t.High
	}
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

// Stat returns a nearest-rank percentile. That of an empty set is wholly
// unknown, never zero.
func (d Distribution) Stat(stat scenarios.Stat) Range {
	if d.Len() == 0 {
		return atLeast(0)
	}
	percent, _ := percentOf(stat)
	rank := (percent*d.Len() + 99) / 100
	return Range{d.lows[rank-1], d.highs[rank-1]}
}

func percentOf(stat scenarios.Stat) (percent int, known bool) {
	switch stat {
	case scenarios.StatP50:
		return 50, true
	case scenarios.StatP95:
		return 95, true
	case scenarios.StatP99:
		return 99, true
	}
	return 100, stat == scenarios.StatMax
}

// Median returns the middle time, or the mean of the two in the middle.
func (d Distribution) Median() Range {
	if d.Len() == 0 {
		return atLeast(0)
	}
	below, above := (d.Len()-1)/2, d.Len()/2
	return Range{(d.lows[below] + d.lows[above]) / 2, (d.highs[below] + d.highs[above]) / 2}
}
