package stats

import (
	"fmt"
	"math"

	"github.com/aclements/go-moremath/mathx"

	"github.com/podstall/podstall/internal/words"
)

// ErrorRate is the largest total chance of a wrong answer to one question.
const ErrorRate = 0.05

// A Rate is how often trials showed the symptom, with its exact (Clopper-Pearson)
// 95% interval. With no hit the interval is one-sided.
type Rate struct {
	Hits   int     `json:"hits"`
	Trials int     `json:"trials"`
	Low    float64 `json:"low"`
	High   float64 `json:"high"`
}

// NewRate is the rate of so many hits in n trials.
func NewRate(hits, n int) Rate {
	r := Rate{Hits: hits, Trials: n, High: 1}
	switch {
	case n == 0:
	case hits == 0:
		r.High = 1 - math.Pow(ErrorRate, 1/float64(n))
	default:
		r.Low = lowestRate(hits, n)
		if hits < n {
			r.High = 1 - lowestRate(n-hits, n)
		}
	}
	return r
}

// lowestRate returns the rate at which the chance of this many hits or more is half the error rate.
func lowestRate(hits, n int) float64 {
	low, high := 0.0, 1.0
	for range 50 {
		// The incomplete beta function is the binomial's upper tail.
		if p := (low + high) / 2; mathx.BetaInc(p, float64(hits), float64(n-hits+1)) < ErrorRate/2 {
			low = p
		} else {
			high = p
		}
	}
	return low
}

func (r Rate) String() string {
	seen := fmt.Sprintf("%d of %s", r.Hits, words.Count(r.Trials, "trial"))
	switch {
	case r.Trials == 0:
		return "no trial could tell"
	case r.Hits == 0:
		return fmt.Sprintf("%s (a rate of up to %s is still possible)", seen, percent(r.High))
	}
	return fmt.Sprintf("%s (95%% interval %s to %s)", seen, percent(r.Low), percent(r.High))
}

// percent adds decimals near the ends, so that a rate is not rounded to 0% or 100%.
func percent(rate float64) string {
	if rate < 0.01 || rate > 0.99 && rate < 1 {
		return fmt.Sprintf("%.2f%%", 100*rate)
	}
	return fmt.Sprintf("%.0f%%", 100*rate)
}

// Fisher is Fisher's exact test: the chance that the second group would hold
// this many of the hits or more, if groups did not matter.
func Fisher(hitsA, sizeA, hitsB, sizeB int) float64 {
	hits, p := hitsA+hitsB, 0.0
	for k := hitsB; k <= min(hits, sizeB); k++ {
		p += math.Exp(mathx.Lchoose(sizeB, k) + mathx.Lchoose(sizeA, hits-k) - mathx.Lchoose(sizeA+sizeB, hits))
	}
	return min(p, 1)
}
