package reports

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/podstall/podstall/harness/results"
	"github.com/podstall/podstall/internal/stats"
	"github.com/podstall/podstall/scenarios"
)

// sized runs a matrix in which the old release takes time in proportion to the
// pods, and the new one with their square.
func sized(t *testing.T, trials int, noise func() float64) *results.Run {
	plan, err := scenarios.Parse("sized", []byte(`
apiVersion: podstall/v1
name: sized
batches: [{name: acme-web}]
matrix:
  cluster.kubernetes: [1.31.4, 1.32.3]
  batches.acme-web.pods: [2, 4, 8]
`))
	check(t, err)
	run := &results.Run{Manifest: results.Manifest{Scenario: plan.Scenario}}
	for _, c := range plan.Cases {
		run.Variants = append(run.Variants, results.Variant{Name: c.Name, Scenario: c.Scenario})
		exponent := map[scenarios.Version]float64{"1.31.4": 1, "1.32.3": 2}[c.Scenario.Cluster.Kubernetes]
		for round := range trials {
			ready := math.Pow(float64(c.Scenario.Batches[0].Pods), exponent) * noise()
			run.Trials = append(run.Trials, results.Trial{Variant: c.Name, Round: round + 1, Valid: true, Pods: []results.Pod{{Ready: &ready, ObservedFor: 99}}})
		}
	}
	return run
}

func TestGrowth(t *testing.T) {
	run := sized(t, 2, func() float64 { return 1 })
	wants := []string{"1.00 (1.00 to 1.00)", "2.00 (2.00 to 2.00)", "8.00× at 8 (8.00 to 8.00)", "none: a value was not seen by the end"}
	says(t, run, Options{}, append(wants, "batches.acme-web.pods")...)
	says(t, run, Options{Redact: true}, append(wants, "!acme")...)
	says(t, fixture(t, 3, 2), Options{}, "!exponent")
}

func TestGrowthIntervalsHoldTheTruth(t *testing.T) {
	const runs = 1000
	random := rand.New(rand.NewPCG(3, 4))
	exponents, ratios := 0, 0
	draw := func(exponent float64) (c curve) {
		for _, at := range slices.Repeat([]float64{5, 10, 20}, 3) {
			c.Points = append(c.Points, growthPoint{at, stats.Exactly(math.Pow(at, exponent) * math.Exp(0.1*random.NormFloat64()))})
		}
		c.Fit, _ = fitPowerLaw(c.Points)
		return c
	}
	for range runs {
		first, second := draw(1), draw(2)
		if second.Fit.Low <= 2 && 2 <= second.Fit.High {
			exponents++
		}
		if k := contrastOf(second, first); k.Low <= 20 && 20 <= k.High {
			ratios++
		}
	}
	// 95% of 1,000 is 950, give or take 7.
	if t.Log(exponents, ratios); min(exponents, ratios) < 930 || exponents > 970 {
		t.Errorf("of %d intervals, %d held the exponent and %d the ratio", runs, exponents, ratios)
	}
}
