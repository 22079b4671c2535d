package reports

import (
	"math"
	"slices"

	mathstats "github.com/aclements/go-moremath/stats"
	summaries "github.com/montanaflynn/stats"

	"github.com/podstall/podstall/internal/lists"
	"github.com/podstall/podstall/internal/quantity"
	"github.com/podstall/podstall/internal/stats"
)

// A curve is how one quantity grows with one number of a matrix, all else being equal.
type curve struct {
	// Path is the number, and Where the part of the variants' names that tells this curve from the rest.
	Path     string        `json:"path"`
	Where    string        `json:"where,omitempty"`
	Quantity quantity.Name `json:"quantity"`
	// Points has the largest value of each trial.
	Points []growthPoint `json:"points"`
	// Fit is nil if the points allow none, and Unfit then says why.
	Fit      *powerLaw `json:"fit"`
	Unfit    string    `json:"unfit,omitempty"`
	Contrast *contrast `json:"againstFirst,omitempty"`
}

type growthPoint struct {
	At    float64     `json:"at"`
	Value stats.Range `json:"value"`
}

func (p growthPoint) log() float64 { return math.Log((p.Value.Low + p.Value.High) / 2) }

// sizes returns the number at each point, sorted.
func (c curve) sizes() []float64 {
	return slices.Sorted(slices.Values(lists.Map(c.Points, func(p growthPoint) float64 { return p.At })))
}

// A powerLaw is value = Factor × number^Exponent, with the exponent's 95% interval.
type powerLaw struct {
	Exponent float64 `json:"exponent"`
	Low      float64 `json:"low"`
	High     float64 `json:"high"`
	Factor   float64 `json:"factor"`
}

// fitPowerLaw is least squares on the logarithms. Each point is a trial on a
// cluster of its own, so they are independent, and Student's t gives the interval.
func fitPowerLaw(points []growthPoint) (_ *powerLaw, unfit string) {
	var xs, ys []float64
	for _, p := range points {
		switch {
		case !p.Value.Bounded():
			return nil, "a value was not seen by the end"
		case p.Value.Low <= 0:
			return nil, "a value is zero"
		}
		xs, ys = append(xs, math.Log(p.At)), append(ys, p.log())
	}
	// Two points fit any line, and so say nothing of the noise.
	if len(xs) < 3 || len(lists.Unique(xs)) < 2 {
		return nil, "too few trials"
	}
	xx, yy := mathstats.Variance(xs), mathstats.Variance(ys)
	xy, _ := summaries.Covariance(xs, ys) // It fails only for lists that are empty or differ in length.
	slope, freedom := xy/xx, float64(len(xs)-2)
	margin := tMargin(freedom, max(0, yy-slope*xy)/freedom/xx)
	return &powerLaw{slope, slope - margin, slope + margin, math.Exp(mathstats.Mean(ys) - slope*mathstats.Mean(xs))}, ""
}

// A contrast sets a curve against the first of its number and quantity, at the
// largest size that both have, with a 95% interval.
type contrast struct {
	At    float64 `json:"at"`
	Ratio float64 `json:"ratio"`
	Low   float64 `json:"low"`
	High  float64 `json:"high"`
}

// contrastOf is Welch's interval for the ratio of geometric means. It is nil
// unless both curves have a fit, and two trials of one size.
func contrastOf(c, first curve) *contrast {
	if c.Fit == nil || first.Fit == nil {
		return nil
	}
	logsAt := func(c curve, at float64) []float64 {
		return lists.Map(lists.Filter(c.Points, func(p growthPoint) bool { return p.At == at }), growthPoint.log)
	}
	for _, at := range slices.Backward(c.sizes()) {
		a, b := logsAt(c, at), logsAt(first, at)
		if len(a) < 2 || len(b) < 2 {
			continue
		}
		na, nb := float64(len(a)), float64(len(b))
		gap, margin := mathstats.Mean(a)-mathstats.Mean(b), 0.0
		va, vb := mathstats.Variance(a)/na, mathstats.Variance(b)/nb
		if va+vb > 0 {
			margin = tMargin((va+vb)*(va+vb)/(va*va/(na-1)+vb*vb/(nb-1)), va+vb)
		}
		return &contrast{at, math.Exp(gap), math.Exp(gap - margin), math.Exp(gap + margin)}
	}
	return nil
}

// tMargin is half of the 95% interval of an estimate with this variance.
func tMargin(freedom, variance float64) float64 {
	return mathstats.InvCDF(mathstats.TDist{V: freedom})(1-stats.ErrorRate/2) * math.Sqrt(variance)
}
