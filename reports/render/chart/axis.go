package chart

import (
	"math"
	"strconv"
)

// An Axis maps values to positions.
type Axis struct {
	low, high float64
	log       bool
	unit      string
	ticks     []float64
}

// mostTicks is as many labels as fit a phone's screen.
const mostTicks = 6

// Linear returns an axis from zero that reaches high.
func Linear(high float64, unit string) Axis {
	// An axis with no unit counts things, and has no ticks between whole numbers.
	if !(high > 0) || unit == "" {
		high = max(high, 3)
	}
	step := roundUp(high / (mostTicks - 1))
	// It ends at the next tick, unless that would leave much of it empty.
	a := Axis{high: min(step*math.Ceil(high/step), high*1.05), unit: unit}
	for i := range int(a.high/step+1e-9) + 1 {
		a.ticks = append(a.ticks, float64(i)*step)
	}
	return a
}

// Log returns a logarithmic axis that covers low to high.
func Log(low, high float64, unit string) Axis {
	low = max(low, 0.001)
	high = max(high, low*2)
	a := Axis{low: 1 / roundUp(1/low), high: roundUp(high), log: true, unit: unit}
	first, last := int(math.Floor(math.Log10(a.low))), int(math.Ceil(math.Log10(a.high)))
	for stride := 0; len(a.ticks) == 0 || len(a.ticks) > mostTicks+1; stride++ {
		a.ticks = nil
		multiples := []float64{1}
		if stride == 0 {
			multiples = []float64{1, 2, 5}
		}
		for power := first; power <= last; power += max(stride, 1) {
			for _, m := range multiples {
				if v := m * math.Pow10(power); v > a.low*0.999 && v < a.high*1.001 {
					a.ticks = append(a.ticks, v)
				}
			}
		}
	}
	return a
}

// Fit returns a linear axis, unless that would crush the small values.
func Fit(low, high float64, unit string) Axis {
	if high > 20*max(low, 0.001) {
		return Log(low, high, unit)
	}
	return Linear(high, unit)
}

// Rows returns an axis without ticks, on which row i of n lies at Y = -i.
func Rows(n int) Axis { return Axis{low: -float64(n) + 0.62, high: 0.62} }

// Note is a sentence to end a caption with, if the scale needs one.
func (a Axis) Note() string {
	if a.log {
		return " The scale is logarithmic."
	}
	return ""
}

// share is v's place on the axis, from 0 to 1. Values beyond it stay at its ends.
func (a Axis) share(v float64) float64 {
	v = min(max(v, a.low), a.high)
	if a.log {
		return math.Log(v/a.low) / math.Log(a.high/a.low)
	}
	return (v - a.low) / (a.high - a.low)
}

func (a Axis) format(v float64) string {
	short := func(v float64) string { return strconv.FormatFloat(v, 'g', 6, 64) }
	if a.unit == "" && v >= 10_000 {
		return short(v/1000) + "k"
	}
	return short(v) + a.unit
}

// roundUp returns the least of 1, 2 or 5 times a power of ten that reaches v.
func roundUp(v float64) float64 {
	power := math.Pow10(int(math.Floor(math.Log10(v))))
	for _, m := range []float64{1, 2, 5} {
		if m*power >= v {
			return m * power
		}
	}
	return 10 * power
}
