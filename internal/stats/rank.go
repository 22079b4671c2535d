package stats

import (
	"math"
	"slices"

	"github.com/aclements/go-moremath/mathx"
	"github.com/montanaflynn/stats"
)

// An Estimate is a Hodges-Lehmann estimate with its rank interval.
type Estimate struct{ Point, Interval Range }

// Beyond these sizes the normal approximation is as good as the exact count.
const (
	maxExactPairs = 100
	maxExactCross = 2500
)

// pairedShift estimates candidate minus baseline from the differences within
// rounds. Its interval inverts Wilcoxon's signed-rank test.
func pairedShift(baseline, candidate []Range, alpha float64) Estimate {
	n := len(baseline)
	halves := make([]Range, n)
	for i, b := range baseline {
		halves[i] = Range{(candidate[i].Low - b.High) / 2, (candidate[i].High - b.Low) / 2}
	}
	d := NewDistribution(halves)
	return shift(sums{d.lows, d.lows, true}, sums{d.highs, d.highs, true}, signedRankCut(n, alpha))
}

// unpairedShift estimates candidate minus baseline from all differences between
// their trials. Its interval inverts the Mann-Whitney test.
func unpairedShift(baseline, candidate []Range, alpha float64) Estimate {
	negated := make([]Range, len(baseline))
	for i, b := range baseline {
		negated[i] = Range{-b.High, -b.Low}
	}
	b, c := NewDistribution(negated), NewDistribution(candidate)
	return shift(sums{c.lows, b.lows, false}, sums{c.highs, b.highs, false}, rankSumCut(b.Len(), c.Len(), alpha))
}

// shift takes each end from the values least favourable to it. The interval
// runs from the cut'th smallest value to the cut'th largest.
func shift(lows, highs sums, cut int) Estimate {
	e := Estimate{Range{lows.median(), highs.median()}, Range{math.Inf(-1), math.Inf(1)}}
	if cut > 0 {
		e.Interval = Range{lows.nth(cut), highs.nth(highs.len() + 1 - cut)}
	}
	return e
}

// sums represents every x[i]+y[j] of two sorted lists without storing them;
// with triangle set, only for those with i <= j.
type sums struct {
	x, y     []float64
	triangle bool
}

func (s sums) len() int { return s.countUpTo(math.Inf(1)) }

func (s sums) countUpTo(limit float64) int {
	count, end := 0, len(s.y)
	for i, x := range s.x {
		for end > 0 && x+s.y[end-1] > limit {
			end--
		}
		if s.triangle {
			count += max(0, end-i)
		} else {
			count += end
		}
	}
	return count
}

// nth returns the n'th smallest sum, from 1, by bisecting the floats themselves.
func (s sums) nth(n int) float64 {
	// Flipping the low bits of a negative float makes its bits sort as it does.
	flip := func(bits int64) int64 { return bits ^ int64(uint64(bits>>63)>>1) }
	key := func(v float64) int64 { return flip(int64(math.Float64bits(v))) }
	value := func(key int64) float64 { return math.Float64frombits(uint64(flip(key))) }

	low, high := key(math.Inf(-1)), key(math.Inf(1))
	for low < high {
		if mid := low&high + (low^high)>>1; s.countUpTo(value(mid)) >= n {
			high = mid
		} else {
			low = mid + 1
		}
	}
	if v := value(low); v != 0 {
		return v
	}
	return 0 // Not -0, which would print with its sign.
}

func (s sums) median() float64 {
	n := s.len()
	return (s.nth((n+1)/2) + s.nth(n/2+1)) / 2
}

// signedRankCut is the largest k with P(W < k) <= alpha/2 for n pairs that do
// not differ. It is 0 when n is too small for any interval.
func signedRankCut(n int, alpha float64) int {
	top := n * (n + 1) / 2
	if n > maxExactPairs {
		return normalCut(float64(top)/2, float64(top)*float64(2*n+1)/12, alpha)
	}
	ways := make([]float64, top+1)
	ways[0] = 1
	for rank := 1; rank <= n; rank++ {
		for w := top; w >= rank; w-- {
			ways[w] += ways[w-rank]
		}
	}
	return exactCut(ways, alpha)
}

// rankSumCut is like signedRankCut, for the U statistic of two samples of sizes m and n.
func rankSumCut(m, n int, alpha float64) int {
	top := m * n
	if top > maxExactCross {
		return normalCut(float64(top)/2, float64(top)*float64(m+n+1)/12, alpha)
	}
	// The ways to reach each U are the coefficients of a Gaussian binomial.
	m, n = min(m, n), max(m, n)
	ways := make([]float64, top+1)
	ways[0] = 1
	for i := 1; i <= m; i++ {
		for u := i; u <= top; u++ {
			ways[u] += ways[u-i]
		}
		for u := top; u >= n+i; u-- {
			ways[u] -= ways[u-n-i]
		}
	}
	// The upper half has lost digits to the subtraction, and mirrors the lower.
	for u := range top / 2 {
		ways[top-u] = ways[u]
	}
	return exactCut(ways, alpha)
}

// signCut is like signedRankCut, for the number of n values below their median.
func signCut(n int, alpha float64) int {
	ways := make([]float64, n+1)
	for k := range ways {
		ways[k] = math.Exp(mathx.Lchoose(n, k) - float64(n)*math.Ln2)
	}
	return exactCut(ways, alpha)
}

// slack lets a tail that equals its allowance count as within it, despite rounding.
const slack = 1 + 1e-9

func exactCut(ways []float64, alpha float64) int {
	total, _ := stats.Sum(ways)
	tail := 0.0
	return slices.IndexFunc(ways, func(w float64) bool {
		tail += w
		return tail > total*alpha/2*slack
	})
}

func normalCut(mean, variance, alpha float64) int {
	return max(0, int(mean-zScore(alpha)*math.Sqrt(variance)+0.5))
}

// zScore is the normal deviate that leaves alpha in its two tails.
func zScore(alpha float64) float64 { return math.Sqrt2 * math.Erfinv(1-alpha) }
