package stats

import (
	"math"
	"strings"
	"testing"

	"github.com/montanaflynn/stats"
	"pgregory.net/rapid"

	"github.com/podstall/podstall/internal/quantity"
)

func TestRateIntervals(t *testing.T) {
	for _, want := range []Rate{
		{0, 0, 0, 1}, {0, 10, 0, 0.2589}, {5, 10, 0.1871, 0.8129}, {2, 10, 0.0252, 0.5561},
		{10, 10, math.Pow(0.025, 0.1), 1}, {1, 20, 1 - math.Pow(0.975, 0.05), 0.2487}, {50_000, 100_000, 0.4969, 0.5031},
	} {
		if got := NewRate(want.Hits, want.Trials); !near(got.Low, want.Low, 1e-4) || !near(got.High, want.High, 1e-4) {
			t.Errorf("got %#v, want %#v", got, want)
		}
	}
	if got := NewRate(0, 10).String(); !strings.Contains(got, "up to 26%") {
		t.Errorf("no hit in ten reads %q, which hides the rate that is still possible", got)
	}
}

func TestFisher(t *testing.T) {
	for _, c := range []struct {
		a, sizeA, b, sizeB int
		p                  float64
	}{{0, 4, 4, 4, 1.0 / 70}, {1, 4, 3, 4, 17.0 / 70}, {0, 10, 2, 10, 9.0 / 38}, {6, 6, 6, 6, 1}, {3, 5, 0, 5, 1}} {
		if got := Fisher(c.a, c.sizeA, c.b, c.sizeB); !near(got, c.p, 1e-12) {
			t.Errorf("%+v: got %v", c, got)
		}
	}
}

func TestStatIsNearestRank(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		values := rapid.SliceOfN(rapid.Float64Range(0, 100), 1, 150).Draw(t, "values")
		stat := rapid.SampledFrom([]Stat{"p50", "p95", "p99", "max"}).Draw(t, "stat")
		percent := map[Stat]int{P50: 50, P95: 95, P99: 99, Max: 100}[stat]
		if want, _ := stats.PercentileNearestRank(values, float64(percent)); NewDistribution(exact(values)).Stat(stat) != Exactly(want) {
			t.Fatalf("%s is not %v", stat, want)
		}
	})
}

func TestRatiosOfCountsThatAreZero(t *testing.T) {
	for _, c := range []struct{ before, after, want float64 }{{0, 0, 1}, {0, 1, math.Inf(1)}, {80, 0, 0}, {2, 82, 41}} {
		for _, design := range []Design{Paired, Unpaired} {
			six := func(v float64) []Range { return exact([]float64{v, v, v, v, v, v}) }
			got := design.Ratio(six(c.before), six(c.after), quantity.Count, ErrorRate)
			if !near(got.Interval.Low, c.want, 1e-9) || !near(got.Interval.High, c.want, 1e-9) {
				t.Errorf("%+v: got %v", c, got)
			}
		}
	}
}
