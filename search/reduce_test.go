package search

import (
	"errors"
	"fmt"
	"slices"
	"testing"
	"time"
)

// grid is a space of independent counts, whose points show the bug at a rate.
type grid struct {
	seed uint64
	rate func(p point, fresh bool) float64
}

func (grid) floor(point, int) int { return 0 }

func (grid) describe(point) string { return "" }

func (grid) with(p point, i, value int) point {
	p = slices.Clone(p)
	p[i] = value
	return p
}

func (grid) size(p point) (size int) {
	for _, v := range p {
		size += v
	}
	return size
}

func (g grid) trials(p point, fresh bool) candidate {
	var stream uint64
	if fresh {
		stream = 1
	}
	for _, v := range p {
		stream = stream*1009 + uint64(v)
	}
	return candidate{ask: coin(g.seed, stream, g.rate(p, fresh))}
}

func newReduction(s space) *reduction {
	return &reduction{Lab: plainLab(1, 0), effort: patient(), space: s, fits: func(time.Duration) bool { return true }}
}

// needs is the rate of a bug that shows from least up.
func needs(least point, rate float64) func(point, bool) float64 {
	return func(p point, _ bool) float64 {
		if p.covers(least) {
			return rate
		}
		return 0
	}
}

func TestReductionIsRightUnderNoise(t *testing.T) {
	const searches = 200
	original := point{50, 300, 3, 3}
	for _, tc := range []struct {
		least    point
		rate     float64
		parallel int
	}{{point{5, 170, 0, 1}, 0.6, 1}, {point{5, 170, 0, 1}, 0.6, 4}, {point{1, 0, 0, 3}, 0.6, 1}, {point{5, 170, 0, 1}, 1, 1}} {
		t.Run(fmt.Sprintf("%+v", tc), func(t *testing.T) {
			t.Parallel()
			var right, trials int
			for seed := range uint64(searches) {
				r := newReduction(grid{seed, needs(tc.least, tc.rate)})
				r.waveSize = tc.parallel
				got, err := r.find(t.Context(), original, tally{hits: 1})
				if err != nil || !got.at.covers(tc.least) || got.confirmed.hits < confirmHits {
					t.Fatalf("seed %d: got %+v, %v; want a confirmed point that has the bug", seed, got, err)
				}
				if slices.Equal(got.at, tc.least) && got.minimal {
					right++
				}
				trials += r.budget.trials
			}
			if right < searches*95/100 {
				t.Errorf("the very smallest in %d of %d searches, want 95%%", right, searches)
			}
			t.Logf("the very smallest in %.1f%% of %d searches, with %.1f trials each", 100*float64(right)/searches, searches, float64(trials)/searches)
		})
	}
}

func TestReductionKeepsTimeToConfirm(t *testing.T) {
	r := newReduction(grid{1, needs(point{100}, 1)})
	const trial, budget = time.Minute, 10 * time.Minute
	r.fits = func(more time.Duration) bool { return time.Duration(r.budget.trials)*trial+more <= budget }
	got, err := r.find(t.Context(), point{1000}, tally{hits: 1, longest: trial})
	if err != nil || got.minimal || got.at[0] < 100 || got.at[0] > 250 {
		t.Errorf("got %+v, %v; want most of the cut, and no claim that it is minimal", got, err)
	}
	if spent := time.Duration(r.budget.trials) * trial; spent != budget {
		t.Errorf("spent %v of %v", spent, budget)
	}
}

func TestReductionBacksOutOfAFluke(t *testing.T) {
	r := newReduction(grid{1, func(p point, fresh bool) float64 {
		if p[0] >= 12 || p[0] == 0 && !fresh {
			return 1
		}
		return 0
	}})
	if got, err := r.find(t.Context(), point{40}, tally{hits: 1}); err != nil || got.at[0] != 12 {
		t.Errorf("got %+v, %v; want 12", got, err)
	}
}

func TestReductionGivesNoUnconfirmedAnswer(t *testing.T) {
	r := newReduction(grid{1, needs(point{0}, 0)})
	if got, err := r.find(t.Context(), point{40}, tally{hits: 1}); !errors.Is(err, ErrNoAnswer) {
		t.Errorf("got %+v, %v; want %v", got, err, ErrNoAnswer)
	}
}

// brokenBelow is a grid whose smaller points give only invalid trials.
type brokenBelow struct {
	grid
	least int
}

func (b brokenBelow) trials(p point, fresh bool) candidate {
	if p[0] < b.least {
		return candidate{ask: broken}
	}
	return b.grid.trials(p, fresh)
}

func TestInvalidTrialsProveNothingMinimal(t *testing.T) {
	r := newReduction(brokenBelow{grid{1, needs(point{0}, 1)}, 7})
	if got, err := r.find(t.Context(), point{40}, tally{hits: 1}); err != nil || got.at[0] != 7 || got.minimal {
		t.Errorf("got %+v, %v; want 7, and no claim that it is minimal", got, err)
	}
}

func TestAHastyReductionFallsBackToTheOriginal(t *testing.T) {
	original, rejected := point{4, 4, 4}, 0
	// Every cut seems to keep the bug, and none does on fresh trials.
	r := newReduction(grid{1, func(p point, fresh bool) float64 {
		if fresh && !p.covers(original) {
			return 0
		}
		return 1
	}})
	r.effort, r.waveSize = hasty(), 8
	got, err := r.find(t.Context(), original, tally{hits: 1})
	for _, c := range r.tried {
		if c.rejected {
			rejected++
		}
	}
	if err != nil || !got.at.covers(original) || got.minimal || rejected != 2 {
		t.Errorf("got %+v, %v after %d rejections; want the original after 2", got, err, rejected)
	}
}
