package search

import (
	"context"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/aclements/go-moremath/vec"
	"github.com/montanaflynn/stats"
)

// A point gives each count that can be reduced a value.
type point []int

// covers reports whether p is at least as large as q in every count.
func (p point) covers(q point) bool {
	for i := range p {
		if p[i] < q[i] {
			return false
		}
	}
	return true
}

// A space is what a reduction needs to know of its candidates.
type space interface {
	// floor is the least value that count i can have in p.
	floor(p point, i int) int
	// with returns p with count i lowered to value, and any that depend on it.
	with(p point, i, value int) point
	size(p point) int
	describe(p point) string
	// trials returns a point as a candidate. Fresh trials are a second series,
	// which shares none with the first.
	trials(p point, fresh bool) candidate
}

// confirmHits is the number of fresh hits that confirm a result.
const confirmHits = 3

// An effort says how many trials a reduction spends on a bug that shows only at times.
type effort struct {
	// rate is how often a scenario that has the bug is taken to show it.
	rate float64
	// misses is how many clean trials a result may have before it is confirmed.
	misses int
	// setbacks is how many results may fail their confirmation. After more, only the original is tried.
	setbacks int
	// packed lets the trials of cuts share clusters.
	packed bool
}

// patient halves the odds of a scenario with each clean trial; a bug that is much
// rarer makes a poor reproducer. One with a rate of 60% goes unconfirmed once in 80 times.
func patient() effort { return effort{rate: 0.5, misses: 7, setbacks: math.MaxInt} }

// A reduction looks for the smallest point that shows a bug. It takes a smaller
// point to be no likelier to show it, so a clean trial is evidence against
// every point that it covers. Each trial is the one expected to remove most,
// which makes the best so far a fair answer whenever time runs out.
type reduction struct {
	Lab
	effort
	space space
	// fits reports whether there is time for so much more work.
	fits func(time.Duration) bool
	// tried begins with the original, which has shown the bug.
	tried []*cut
}

// A cut is a point with its two series of trials.
type cut struct {
	at            point
	search, fresh candidate
	// rejected is set once fresh trials have failed to confirm it.
	rejected bool
}

// A reduced point is the answer, with the fresh trials that confirmed it.
type reduced struct {
	at        point
	confirmed tally
	// minimal is set when no one count can be lowered further.
	minimal bool
}

func (r *reduction) find(ctx context.Context, original point, seen tally) (reduced, error) {
	r.cutAt(original).search.tally = seen
	for best, setbacks := r.best(), 0; best != nil; best, setbacks = r.best(), setbacks+1 {
		if setbacks > r.setbacks {
			best = r.tried[0]
			if err := r.confirm(ctx, best); err != nil || !best.rejected {
				return reduced{at: best.at, confirmed: best.fresh.tally}, err
			}
			break
		}
		var picks []*candidate
		err := r.runWaves(ctx, func() ([]*candidate, error) {
			if next := r.best(); next != best {
				best = next
				r.notef("smallest so far: %s", r.space.describe(best.at))
			}
			if picks = r.pick(best.at); !r.fits(r.reserve()) {
				return nil, nil
			}
			return picks, nil
		})
		if err == nil {
			err = r.confirm(ctx, best)
		}
		if err != nil || !best.rejected {
			return reduced{best.at, best.fresh.tally, len(picks) == 0 && !r.blocked(best.at)}, err
		}
	}
	whole := r.tried[0].fresh
	if whole.unusable() {
		return reduced{}, whole.failure("the whole scenario")
	}
	return reduced{}, fmt.Errorf("%w: even the whole scenario was not confirmed by fresh trials (%s); "+
		"make its bug likelier, as with more pods", ErrNoAnswer, whole.tally)
}

func (r *reduction) cutAt(at point) *cut {
	if i := slices.IndexFunc(r.tried, func(c *cut) bool { return slices.Equal(c.at, at) }); i >= 0 {
		return r.tried[i]
	}
	c := &cut{at: at, search: r.space.trials(at, false), fresh: r.space.trials(at, true)}
	r.tried = append(r.tried, c)
	return c
}

// best is the smallest candidate that has shown the bug, if any still stands.
func (r *reduction) best() (best *cut) {
	for _, c := range r.tried {
		if c.search.hits > 0 && !c.rejected && (best == nil || r.space.size(c.at) < r.space.size(best.at)) {
			best = c
		}
	}
	return best
}

// reserve is the time needed for one more wave and then a confirmation.
func (r *reduction) reserve() time.Duration {
	var longest time.Duration
	for _, c := range r.tried {
		longest = max(longest, c.search.longest)
	}
	return longest * time.Duration(1+(confirmHits+r.waveSize-1)/r.waveSize)
}

func (r *reduction) confirm(ctx context.Context, c *cut) error {
	r.notef("confirming with fresh trials: %s", r.space.describe(c.at))
	return r.runWaves(ctx, func() ([]*candidate, error) {
		lacking := confirmHits - c.fresh.hits
		if c.rejected = lacking > 0 && (c.fresh.unusable() || c.fresh.clean > r.misses); c.rejected {
			return nil, nil
		}
		return slices.Repeat([]*candidate{&c.fresh}, lacking), nil
	})
}

// blocked reports whether a smaller candidate was given up for its invalid
// trials, so that nothing is known of it.
func (r *reduction) blocked(best point) bool {
	return slices.ContainsFunc(r.tried, func(c *cut) bool {
		return best.covers(c.at) && (c.search.unusable() || c.fresh.unusable())
	})
}

// An objection is evidence against the points that at covers: it multiplies
// the odds that they have the bug.
type objection struct {
	at     point
	factor float64
}

// pick chooses a wave, each trial as though those before it had been clean.
// It is empty once best is minimal.
func (r *reduction) pick(best point) []*candidate {
	var objections []objection
	for _, c := range r.tried {
		switch {
		case c.at.covers(best):
			// It has the bug, so its clean trials were only chance.
		case c.search.crowded && !best.covers(c.at):
			// The crowd may have hidden the bug. It is cheap to try the same cut on the smaller best.
		case c.rejected || c.search.unusable():
			objections = append(objections, objection{c.at, 0})
		default:
			objections = append(objections, objection{c.at, math.Pow(1-r.rate, float64(c.search.clean))})
		}
	}
	var picks []*candidate
	if all := r.cutAt(r.combined(best)); all.search.asked == 0 && !slices.Equal(all.at, best) {
		picks, best = append(picks, &all.search), all.at
	}
	for len(picks) < r.waveSize {
		next := r.mostPromising(best, objections)
		if next == nil {
			break
		}
		picks = append(picks, &r.cutAt(next).search)
		objections = append(objections, objection{next, 1 - r.rate})
	}
	return picks
}

// combined returns best with every cut that has kept the bug in some other
// candidate. Cuts that were tried side by side then take one trial more, and not one each.
func (r *reduction) combined(best point) point {
	for _, c := range r.tried {
		for i, value := range c.at {
			if c.search.hits > 0 && !c.rejected && value < best[i] && value >= r.space.floor(best, i) {
				best = r.space.with(best, i, value)
			}
		}
	}
	return best
}

// mostPromising returns the point, one count away from best, whose trial is
// expected to remove most. It is nil when, at the confidence, there is none.
func (r *reduction) mostPromising(best point, objections []objection) point {
	var next point
	var most float64
	size := r.space.size(best)
	for i, current := range best {
		// The floor is costly to find, and a large scenario has thousands of small counts.
		if current == 0 || float64(size-r.space.size(r.space.with(best, i, 0))) <= most {
			continue
		}
		floor := r.space.floor(best, i)
		if floor >= current {
			continue
		}
		chances := r.chances(best, i, floor, objections)
		// The counts share the allowed error, and leave a part to the confirmation.
		if chances[len(chances)-1] < (1-r.confidence)/float64(len(best)+1) {
			continue
		}
		perUnit := float64(size-r.space.size(r.space.with(best, i, floor))) / float64(current-floor)
		for step, chance := range chances {
			if gain := chance * perUnit * float64(current-floor-step); gain > most {
				most, next = gain, r.space.with(best, i, floor+step)
			}
		}
	}
	return next
}

// chances returns, for each value of count i from floor to just below best's,
// the probability that it is enough for the bug.
func (r *reduction) chances(best point, i, floor int, objections []objection) []float64 {
	// odds[v] is for floor+v being the least that is enough; best's own is 1.
	odds := slices.Repeat([]float64{1}, best[i]-floor)
	lowest := r.space.with(best, i, floor)
	for _, o := range objections {
		if o.at.covers(lowest) {
			for v := range min(o.at[i]-floor+1, len(odds)) {
				odds[v] *= o.factor
			}
		}
	}
	// Many counts play no part in a bug at all, so the floor is worth a try.
	odds[0] *= 1 + float64(len(odds))/2
	below, _ := stats.CumulativeSum(odds)
	return vec.Map(func(sum float64) float64 { return sum / (below[len(below)-1] + 1) }, below)
}
