package search

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

// coin is an oracle whose trials show the bug at a rate.
func coin(seed, stream uint64, rate float64) oracle {
	random := rand.New(rand.NewPCG(seed, stream))
	return func(_ context.Context, t *tally, n int) error {
		for t.valid() < n {
			if random.Float64() < rate {
				t.hits++
			} else {
				t.clean++
			}
		}
		return nil
	}
}

func broken(_ context.Context, t *tally, n int) error {
	t.invalid, t.why = n, "the kubelet exited"
	return nil
}

// newFlip makes a line whose candidates from first on show the bug at a rate,
// and the others at falseAlarm.
func newFlip(seed uint64, length, first int, rate, falseAlarm float64) bisector {
	f := bisector{Lab: plainLab(1, 200), noise: symptomNoise()}
	for i := range length {
		chance := falseAlarm
		if i >= first {
			chance = rate
		}
		f.line = append(f.line, &candidate{ask: coin(seed, uint64(i), chance)})
	}
	return f
}

// The bound must hold wherever the flip is, not only on average.
func TestFlipIsRightUnderNoise(t *testing.T) {
	const length, searches = 22, 300
	for _, tc := range []struct {
		rate, falseAlarm float64
		parallel         int
		wantPercent      int
	}{{0.6, 0, 1, 95}, {0.6, 0, 4, 95}, {0.6, 0.01, 1, 95}, {1, 0, 1, 100}, {1, 0, 4, 100}, {0.3, 0, 1, 80}} {
		t.Run(fmt.Sprintf("%+v", tc), func(t *testing.T) {
			t.Parallel()
			var right, wrong, trials, total int
			for _, first := range []int{1, 2, 7, 11, 20, 21} {
				rightHere, wrongHere := 0, 0
				for i := range searches {
					f := newFlip(uint64(first*searches+i), length, first, tc.rate, tc.falseAlarm)
					f.waveSize = tc.parallel
					if got, err := f.find(t.Context()); err == nil && got.good == first-1 && got.bad == first {
						rightHere++
					} else if err == nil {
						wrongHere++
					}
					trials += f.budget.trials
				}
				if rightHere < searches*tc.wantPercent/100 {
					t.Errorf("flip at %d: right in %d of %d searches, want %d%%", first, rightHere, searches, tc.wantPercent)
				}
				right, wrong, total = right+rightHere, wrong+wrongHere, total+searches
			}
			if t.Logf("wrong in %.1f%%", 100*float64(wrong)/float64(total)); wrong > total/20 {
				t.Error("an answer claims a confidence of 95%")
			}
			t.Logf("right in %.1f%% of %d searches, with %.1f trials each", 100*float64(right)/float64(total), total, float64(trials)/float64(total))
		})
	}
}

func TestFlipTakesMoreTrialsForMoreConfidence(t *testing.T) {
	last := 0
	for _, confidence := range []float64{0.8, 0.95, 0.999} {
		f := newFlip(1, 10, 4, 1, 0)
		f.confidence = confidence
		got, err := f.find(t.Context())
		if err != nil || got.bad != 4 || got.confidence < confidence {
			t.Fatalf("confidence %v: got %+v, %v", confidence, got, err)
		}
		if clean := f.line[3].clean; clean <= last {
			t.Errorf("confidence %v: %d clean trials of the last good one, want more than %d", confidence, clean, last)
		}
		last = f.line[3].clean
	}
}

func TestFlipSkipsWhatCannotRun(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		length := rapid.IntRange(2, 30).Draw(t, "length")
		first := rapid.IntRange(1, length-1).Draw(t, "first")
		f := newFlip(1, length, first, 1, 0)
		f.waveSize = rapid.IntRange(1, 6).Draw(t, "parallel")
		want := guess{good: 0, bad: length - 1}
		for i := 1; i < length-1; i++ {
			switch {
			case rapid.Bool().Draw(t, "broken"):
				f.line[i].ask = broken
			case i < first:
				want.good = i
			default:
				want.bad = min(want.bad, i)
			}
		}
		got, err := f.find(t.Context())
		if err != nil || got.good != want.good || got.bad != want.bad {
			t.Fatalf("got %+v, %v; want %+v", got, err, want)
		}
	})
}

func TestFlipChecksTheEndsFirst(t *testing.T) {
	for name, tc := range map[string]struct {
		good, bad oracle
		want      string
		maxTrials int
	}{
		"both good":   {coin(1, 1, 0), coin(1, 1, 0), "did not show the bug", 11},
		"both bad":    {coin(1, 1, 1), coin(1, 1, 1), "has the bug too", 3},
		"swapped":     {coin(1, 1, 1), coin(1, 1, 0), "swap --good and --bad", 4},
		"good broken": {broken, coin(1, 1, 1), "invalid trials", 4},
		"bad broken":  {coin(1, 1, 0), broken, "invalid trials", 4},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFlip(1, 8, 4, 1, 0)
			f.line[0].ask, f.line[7].ask = tc.good, tc.bad
			if _, err := f.find(t.Context()); !strings.Contains(fmt.Sprint(err), tc.want) {
				t.Errorf("got %v, want %v", err, tc.want)
			}
			all, ends := f.budget.trials, f.line[0].asked+f.line[7].asked
			if all != ends || all > tc.maxTrials {
				t.Errorf("%d trials, %d of them at the ends; want at most %d, all at the ends", all, ends, tc.maxTrials)
			}
		})
	}
}

// A good end that is affected passes the first check four times in ten.
func TestFlipSeldomAnswersWhenAllAreAffected(t *testing.T) {
	const searches = 500
	answered := 0
	for seed := range uint64(searches) {
		if _, err := newFlip(seed, 10, 0, 0.6, 0).find(t.Context()); !strings.Contains(fmt.Sprint(err), "has the bug") {
			answered++
		}
	}
	if answered > searches*5/100 {
		t.Errorf("%d of %d searches missed that the good end is affected", answered, searches)
	}
}

func TestFlipKeepsToItsTrials(t *testing.T) {
	f := newFlip(1, 22, 9, 1, 0)
	f.budget.maxTrials, f.waveSize = 7, 4
	if _, err := f.find(t.Context()); !errors.Is(err, ErrNoAnswer) || f.budget.trials != 7 {
		t.Errorf("got %v after %d trials, want no answer after 7", err, f.budget.trials)
	}
}
