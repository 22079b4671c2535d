package reports

import (
	"math"

	mathstats "github.com/aclements/go-moremath/stats"
	summaries "github.com/montanaflynn/stats"
)

const (
	// leastNoise stands in where runs agree exactly, as counts do. Without it, one
	// more watch in a hundred would be a certain shift.
	leastNoise = 0.02
	// lastingRuns is the fewest runs in a row that make a level of their own. It keeps one or
	// two odd runs from being marked as a shift and its return.
	lastingRuns = 3
	// stepShare of the error rate goes to lasting steps, and the rest to episodes.
	stepShare = 0.8
)

// findShifts returns, in order, the indexes at which the level of logarithms changes.
// If they are steady, with independent normal noise, the chance of any is below alpha.
//
// It tests every step, and every episode that ends at the old level again, by
// Student's t, sharing alpha among them. It cuts at the strongest, and looks at
// each piece in the same way.
func findShifts(logs []float64, alpha float64) []int {
	n := len(logs)
	if n < 3 {
		return nil
	}
	sums, squares := deviations(logs)
	var step, episode stretch
	episodes := 0
	for from := 1; from < n; from++ {
		step.consider(from, n, sums)
		for to := from + lastingRuns; to < n; to++ {
			episode.consider(from, to, sums)
			episodes++
		}
	}
	// chance is that of so strong a stretch among this many, if nothing shifted.
	chance := func(s stretch, tests int) float64 {
		freedom := float64(n - 2)
		variance := max((squares-s.explained)/freedom, leastNoise*leastNoise)
		return float64(max(tests, 1)) * 2 * mathstats.TDist{V: freedom}.CDF(-math.Sqrt(s.explained/variance))
	}
	byStep, byEpisode := chance(step, n-1)/stepShare, chance(episode, episodes)/(1-stepShare)
	cuts := []int{step.from}
	switch {
	case min(byStep, byEpisode) >= alpha:
		return nil
	case byEpisode < byStep:
		cuts = []int{episode.from, episode.to}
	}
	var all []int
	begin := 0
	for _, end := range append(cuts, n) {
		// The pieces share the error rate by their lengths.
		for _, at := range findShifts(logs[begin:end], alpha*float64(end-begin)/float64(n)) {
			all = append(all, begin+at)
		}
		all, begin = append(all, end), end
	}
	return all[:len(all)-1]
}

// rulesOutStep reports whether the logarithms show that no step of this size, up or
// down, lies between two lasting levels. If one does, the chance of true is below alpha.
//
// Finding no shift does not show that: the runs may be too few or too noisy.
func rulesOutStep(logs []float64, size, alpha float64) bool {
	n := len(logs)
	if n < 2*lastingRuns {
		return false
	}
	sums, squares := deviations(logs)
	freedom := float64(n - 2)
	for at := lastingRuns; at <= n-lastingRuns; at++ {
		weight := float64(n) / float64(at*(n-at))
		step := math.Abs(sums[at]) * weight
		variance := max((squares-step*step/weight)/freedom, leastNoise*leastNoise)
		if (mathstats.TDist{V: freedom}).CDF((step-size)/math.Sqrt(variance*weight)) >= alpha {
			return false
		}
	}
	return true
}

// findOutliers returns, in order, the indexes of the runs that lie far from the levels
// both before and after them. Left in, one such run passes for noise so large that
// it hides any shift. The first and the last run have only one side, and are never outliers.
func findOutliers(logs []float64) (indexes []int) {
	var moves []float64
	for i := 1; i < len(logs); i++ {
		moves = append(moves, math.Abs(logs[i]-logs[i-1]))
	}
	// The median move is about one standard deviation, whatever shifts and outliers there are.
	far := max(5*median(moves), math.Log(1.5))
	for i := 1; i < len(logs)-1; i++ {
		before, after := median(logs[max(0, i-lastingRuns):i]), median(logs[i+1:min(len(logs), i+1+lastingRuns)])
		inEpisode := max(moves[i-1], moves[i]) <= far
		if !inEpisode && min(math.Abs(logs[i]-before), math.Abs(logs[i]-after)) > far {
			indexes = append(indexes, i)
		}
	}
	return indexes
}

// median is NaN for no values.
func median(values []float64) float64 {
	middle, _ := summaries.Median(values)
	return middle
}

// deviations returns the running sums of the deviations from the mean, and the sum of their squares.
func deviations(logs []float64) (sums []float64, squares float64) {
	mean, sums := mathstats.Mean(logs), make([]float64, len(logs)+1)
	for i, v := range logs {
		sums[i+1], squares = sums[i]+v-mean, squares+(v-mean)*(v-mean)
	}
	return sums, squares
}

// A stretch is some runs in a row, and the sum of squares that giving them a level of their own explains.
type stretch struct {
	from, to  int
	explained float64
}

// consider keeps the stronger of two stretches. The sums are those of the deviations from the mean.
func (s *stretch) consider(from, to int, sums []float64) {
	n, inside, sum := float64(len(sums)-1), float64(to-from), sums[to]-sums[from]
	if explained := sum * sum * n / (inside * (n - inside)); explained > s.explained {
		*s = stretch{from, to, explained}
	}
}
