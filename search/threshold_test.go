package search

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"math"
	"math/rand/v2"
	"testing"

	"github.com/podstall/podstall/internal/stats"
)

// A curve gives the seconds at a count, as a share of a scale of counts.
type curve func(share float64) float64

func curves() map[string]curve {
	return map[string]curve{
		"linear":    func(x float64) float64 { return 1 + 19*x },
		"quadratic": func(x float64) float64 { return 1 + 19*x*x },
		// As the kubelet's retries and relists make them.
		"in steps": func(x float64) float64 { return 1 + 3.5*math.Ceil(5.5*x) },
		"a cliff":  func(x float64) float64 { return 8 + 100*math.Floor(x) },
		// Near its edge, chance decides whether a pod needs one more back-off.
		blurred: func(x float64) float64 { return 14 + 8*math.Floor(x) },
	}
}

const blurred = "a blurred step"

// The limit is 20 s, and each search has a scale of its own, from 3 to 600.
func TestThresholdIsRightUnderNoise(t *testing.T) {
	const limit, searches = 20, 100
	z := sizing{Measure: Measure{Metric: "ready"}, Limit: limit}
	for name, shape := range curves() {
		for _, noise := range []float64{0.02, 0.05, 0.15} {
			t.Run(fmt.Sprintf("%s, %g", name, noise), func(t *testing.T) {
				t.Parallel()
				var right, settled, trials int
				for seed := range uint64(searches * *thorough) {
					random := rand.New(rand.NewPCG(seed, 16))
					scale := 3 * math.Pow(200, random.Float64())
					h := &threshold{Lab: plainLab(1+2*int(seed%2), DefaultMaxTrials), counts: ladder(5000), margins: z.margins}
					for _, n := range h.counts {
						h.line = append(h.line, &candidate{ask: noisy(random.Uint64(), noise, func(factor float64) float64 {
							if name == blurred {
								return shape(float64(n) / scale * factor)
							}
							return shape(float64(n)/scale) * factor
						})})
					}
					found, err := h.find(t.Context())
					if err != nil && !errors.Is(err, ErrNoAnswer) {
						t.Fatal(err)
					}
					holds := func(i int) bool { return i < 0 || i < len(h.counts) && shape(float64(h.counts[i])/scale) <= limit }
					if holds(found.holds) && !holds(found.breaks) {
						right++
					}
					if err == nil {
						if settled++; !near(h.counts[found.holds], h.counts[found.breaks]) {
							t.Fatalf("%d and %d are too far apart", h.counts[found.holds], h.counts[found.breaks])
						}
					}
					for i, p := range h.line {
						if trials += p.asked; p.asked > 0 && float64(h.counts[i]) > 4*scale+4 {
							t.Fatalf("tried %d, where the scale is %.0f", h.counts[i], scale)
						}
					}
				}
				all := float64(searches * *thorough)
				t.Logf("right %.1f%%, settled %.1f%%, %.0f trials a search", 100*float64(right)/all, 100*float64(settled)/all, float64(trials)/all)
				if float64(right) < 0.95*all || noise <= 0.05 && name != blurred && float64(settled) < 0.85*all {
					t.Errorf("of %.0f searches, %d held the truth and %d were settled", all, right, settled)
				}
			})
		}
	}
}

var thorough = flag.Int("thorough", 1, "multiplies the simulated searches for a capacity")

// noisy gives each trial a random factor around 1.
func noisy(seed uint64, noise float64, seconds func(factor float64) float64) oracle {
	var random *rand.Rand
	return func(_ context.Context, t *tally, n int) error {
		if random == nil {
			random = rand.New(rand.NewPCG(seed, 0))
		}
		for ; t.clean < n; t.clean++ {
			t.values = append(t.values, stats.Exactly(seconds(math.Exp(noise*random.NormFloat64()))))
		}
		return nil
	}
}
