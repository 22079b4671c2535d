package search

import (
	"cmp"
	"context"
	"math"
	"slices"

	distributions "github.com/aclements/go-moremath/stats"
	"github.com/montanaflynn/stats"
)

// tolerance is how far above the count that holds the one that breaks may lie.
const tolerance = 1.1

// ladder returns the counts worth trying, from 1 to most. Any four in a row are within
// the tolerance, or adjacent. So a bracket can skip a count whose result is too
// close to the limit for any number of trials to decide.
func ladder(most int) []int {
	var counts []int
	for n := 1; n < most; n = max(n+1, int(float64(n)*math.Cbrt(tolerance))) {
		counts = append(counts, n)
	}
	return append(counts, most)
}

func near(holds, breaks int) bool {
	return breaks == holds+1 || float64(breaks) <= float64(holds)*tolerance+1e-9
}

// A threshold finds where a rising, noisy value passes a limit. It assumes no
// curve, as times come in steps. Like a bisector, it keeps a probability for every
// place where the crossing could be, so no single trial loses the answer.
type threshold struct {
	Lab
	counts []int
	line   []*candidate
	// margins says by how much each of a tally's trials broke the limit, as a
	// logarithm from -clearMargin to clearMargin.
	margins func(tally) []float64
}

// A bracket puts the crossing between two indexes of the counts. One of -1, or
// beyond the last, says that no count holds or that none breaks.
type bracket struct {
	holds, breaks int
	confidence    float64
}

const (
	// clearMargin is the distance from the limit beyond which a larger one gives no more information.
	clearMargin = 1
	// Until repeated trials show the noise, it is assumed to be 10%, with the weight of two repeats.
	assumedNoise, assumedRepeats = 0.1, 2
	// A count is tried only up to twice one that held, or four times one that held
	// by the clear margin. A trial far beyond the limit is slow, and may not fit.
	stride = 2
	// Values that jump by stepMargin within the tolerance rise faster than with the cube
	// of the count, which only a step does.
	stepMargin = 0.3
	// Once a bracket is this likely, only its two ends are tried.
	likely = 0.6
	// More trials at once would mostly repeat what the first of them show.
	widestWave = 4
)

// find returns a bracket within the tolerance that reaches the confidence. If the budget
// ends first, it returns an error, and the narrowest bracket that it is sure of.
func (h *threshold) find(ctx context.Context) (found bracket, err error) {
	err = h.runWaves(ctx, func() ([]*candidate, error) {
		if i := slices.IndexFunc(h.line, (*candidate).unusable); i == 0 {
			return nil, h.line[0].failure("the count " + h.line[0].name)
		} else if i > 0 {
			// What cannot run at one count will not at a higher.
			h.counts, h.line = h.counts[:i], h.line[:i]
		}
		below, earlier := h.weigh(), found
		best := h.likeliest(below)
		if found = best; h.settles(best) {
			return nil, nil
		}
		found = h.surest(below)
		moved := found.holds != earlier.holds || found.breaks != earlier.breaks
		if moved && found.holds >= 0 && found.breaks < len(h.line) {
			h.notef("sure so far: %d holds, %d breaks", h.counts[found.holds], h.counts[found.breaks])
		}
		return h.pick(below, best), nil
	})
	return found, err
}

// target allows a quarter of the error that was asked for: the probabilities
// treat neighbouring counts as independent, and are checked after every trial.
func (h *threshold) target() float64 { return 1 - (1-h.confidence)/4 }

// settles reports whether a bracket is sure enough, and both of its ends were tried twice.
func (h *threshold) settles(b bracket) bool {
	repeated := func(i int) bool { return i < 0 || i == len(h.line) || h.line[i].valid() >= 2 }
	return b.confidence >= h.target() && repeated(b.holds) && repeated(b.breaks)
}

// A cumulative holds, for each count, the probability that it breaks the limit.
type cumulative []float64

func (c cumulative) at(i int) float64 {
	switch {
	case i < 0:
		return 0
	case i >= len(c):
		return 1
	}
	return c[i]
}

func (h *threshold) weigh() cumulative {
	margins := make([][]float64, len(h.line))
	squares, repeats := assumedNoise*assumedNoise*assumedRepeats, float64(assumedRepeats)
	for i, p := range h.line {
		margins[i] = h.margins(p.tally)
		// Margins that were cut to the clear one would make the noise seem small.
		if mean, _ := stats.Mean(margins[i]); len(margins[i]) > 1 && math.Abs(mean) < clearMargin {
			n := float64(len(margins[i]) - 1)
			variance, _ := stats.SampleVariance(margins[i])
			squares, repeats = squares+n*variance, repeats+n
		}
	}
	// weights[k] is the logarithm of the odds that k is the first count to break.
	weights := make([]float64, len(h.line)+1)
	step := h.atAStep(margins)
	for i, m := range margins {
		if step {
			weights[i+1] = weights[i] - oddsByVote(m)
		} else {
			weights[i+1] = weights[i] - oddsOfBreaking(m, math.Sqrt(squares/repeats), repeats)
		}
	}
	chances, _ := stats.SoftMax(weights) // These fail only on no input.
	below, _ := stats.CumulativeSum(chances)
	return below[:len(h.line)]
}

// atAStep reports whether the values jump over the limit: counts that are near
// each other held and broke, and no trial came close to it from both sides.
func (h *threshold) atAStep(margins [][]float64) bool {
	under, over := math.Inf(-1), math.Inf(1)
	held, broke := 0, math.MaxInt
	for i, n := range h.counts {
		for _, m := range margins[i] {
			if m > 0 {
				over, broke = min(over, m), min(broke, n)
			} else {
				under, held = max(under, m), max(held, n)
			}
		}
	}
	return over-under >= stepMargin && near(held, broke)
}

// oddsByVote is the logarithm of the odds that most of a count's trials break the
// limit. At the edge of a step, a trial lands on either side by chance, and always
// far from the limit. So only the number of trials on each side is informative.
func oddsByVote(margins []float64) float64 {
	broke := 0
	for _, m := range margins {
		if m > 0 {
			broke++
		}
	}
	votes := distributions.BinomialDist{N: len(margins) + 1, P: 0.5}
	return math.Log(votes.CDF(float64(broke)) / votes.CDF(float64(len(margins)-broke)))
}

// oddsOfBreaking is the logarithm of the odds that a count's mean margin is
// above 0: by Student's t, or by all trials agreeing, which settles a value that
// has no noise and lies just beside the limit.
func oddsOfBreaking(margins []float64, noise, repeats float64) float64 {
	if len(margins) == 0 {
		return 0
	}
	n := float64(len(margins))
	mean, _ := stats.Mean(margins)
	doubt := distributions.TDist{V: repeats}.CDF(-math.Abs(mean) * math.Sqrt(n) / noise)
	if slices.Min(margins) == slices.Max(margins) {
		doubt = min(doubt, math.Pow(2, -n-1))
	}
	// Beyond this, a stray stall is likelier than the noise that is assumed.
	doubt = max(doubt, math.Pow(1e-3, n), math.SmallestNonzeroFloat64)
	return math.Copysign(math.Log1p(-doubt)-math.Log(doubt), mean)
}

// likeliest returns the likeliest of the brackets that are near enough. Of two
// that are as likely, it takes the one whose ends were tried.
func (h *threshold) likeliest(below cumulative) bracket {
	last := len(h.counts) - 1
	all := []bracket{{-1, 0, below.at(0)}, {last, last + 1, 1 - below.at(last)}}
	for i := range last {
		for j := i + 1; j <= last && near(h.counts[i], h.counts[j]); j++ {
			all = append(all, bracket{i, j, below.at(j) - below.at(i)})
		}
	}
	if i := slices.IndexFunc(all, h.settles); i >= 0 {
		return all[i]
	}
	return slices.MaxFunc(all, func(a, b bracket) int { return cmp.Compare(a.confidence, b.confidence) })
}

// surest returns the narrowest bracket of tried counts that reaches the confidence, however wide.
func (h *threshold) surest(below cumulative) bracket {
	b, doubt := bracket{holds: -1, breaks: len(h.line)}, (1-h.target())/2
	for i, p := range h.line {
		if p.valid() > 0 && below[i] <= doubt {
			b.holds = i
		}
		if p.valid() > 0 && below[i] >= 1-doubt {
			b.breaks = min(b.breaks, i)
		}
	}
	b.confidence = below.at(b.breaks) - below.at(b.holds)
	return b
}

// pick chooses a wave: the counts most in doubt, and least tried.
func (h *threshold) pick(below cumulative, best bracket) []*candidate {
	reach, size := h.counts[0], min(h.waveSize, widestWave)
	for i, p := range h.line {
		if m := h.margins(p.tally); len(m) > 0 && slices.Max(m) == -clearMargin {
			reach = max(reach, h.counts[i]*stride*stride)
		} else if len(m) > 0 && below[i] < 0.5 && slices.Min(m) <= 0 {
			reach = max(reach, h.counts[i]*stride)
		}
	}
	var open []int
	for i, n := range h.counts {
		if best.confidence >= likely && (i == best.holds || i == best.breaks) ||
			best.confidence < likely && (n <= reach || h.line[i].asked > 0) {
			open = append(open, i)
		}
	}
	// While the search climbs, each trial decides where the next may go.
	if h.surest(below).breaks == len(h.line) && best.confidence < likely {
		size = 1
		// If the largest count holds, that one trial answers for all below it.
		if last := len(h.line) - 1; h.counts[last] <= reach && h.line[last].asked == 0 {
			return h.line[last:]
		}
	}
	var picks []*candidate
	picked := map[int]int{}
	worth := func(i int) float64 {
		tried := h.line[i].valid() + picked[i]
		if best.confidence >= h.target() {
			return -float64(tried) // Only a second trial is still needed.
		}
		return below[i] * (1 - below[i]) / float64(1+tried)
	}
	for range size {
		i := slices.MaxFunc(open, func(a, b int) int { return cmp.Compare(worth(a), worth(b)) })
		picked[i]++
		picks = append(picks, h.line[i])
	}
	return picks
}
