package stats

import (
	"math"

	"github.com/montanaflynn/stats"

	"github.com/podstall/podstall/internal/quantity"
)

// A Design says how the trials of two variants were run. Its methods take one
// value for each trial, and the error rate alpha that they may spend.
type Design int

// The designs.
const (
	// Unpaired trials have nothing to do with each other.
	Unpaired Design = iota
	// Paired trials are given in the order of the rounds that they shared.
	Paired
)

// Resolution replaces any shorter time in a ratio, because such times are only the clock's noise.
const Resolution = 0.001

// Gap estimates candidate minus baseline.
func (d Design) Gap(baseline, candidate []Range, alpha float64) Estimate {
	if d == Paired {
		return pairedShift(baseline, candidate, alpha)
	}
	return unpairedShift(baseline, candidate, alpha)
}

// Ratio estimates candidate divided by baseline. For counts and sizes, 0/0 is 1, and n/0 is infinite.
func (d Design) Ratio(baseline, candidate []Range, unit quantity.Unit, alpha float64) Estimate {
	e := d.Gap(logs(baseline, unit), logs(candidate, unit), alpha)
	exp := func(r Range) Range { return Range{math.Exp(r.Low), math.Exp(r.High)} }
	return Estimate{exp(e.Point), exp(e.Interval)}
}

// logOfZero is finite, so that two zeros cancel. An estimate holds at least a quarter
// of it, and Exp of a quarter is still 0 (or infinite, for its negative).
const logOfZero = -4000

func logs(values []Range, unit quantity.Unit) []Range {
	log := func(v float64) float64 {
		if unit == quantity.Seconds {
			v = max(v, Resolution)
		}
		return max(math.Log(v), logOfZero)
	}
	out := make([]Range, len(values))
	for i, v := range values {
		out[i] = Range{log(v.Low), log(v.High)}
	}
	return out
}

// FewestTrials is the smallest number of trials on each side that gives an interval.
func (d Design) FewestTrials(alpha float64) int {
	for n := 1; ; n++ {
		if d == Paired && signedRankCut(n, alpha) > 0 || d == Unpaired && rankSumCut(n, n, alpha) > 0 {
			return n
		}
	}
}

// TrialsToTell is how many trials with this much noise would detect that a ratio differs
// from 1, with a chance of 80%. It is NaN or infinite if no number of trials would.
func (d Design) TrialsToTell(ratio float64, baseline, candidate []Range, unit quantity.Unit, alpha float64) float64 {
	before, after := logs(baseline, unit), logs(candidate, unit)
	variance := func(values []Range) float64 {
		v, _ := stats.SampleVariance(NewDistribution(values).lows)
		return v
	}
	spread := variance(before) + variance(after)
	if d == Paired {
		differences := make([]Range, len(before))
		for i := range before {
			differences[i] = Exactly(after[i].Low - before[i].Low)
		}
		spread = variance(differences)
	}
	const power, rankEfficiency = 0.84, 0.955
	return math.Ceil(spread * math.Pow((zScore(alpha)+power)/math.Log(ratio), 2) / rankEfficiency)
}
