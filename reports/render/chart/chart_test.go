package chart

import (
	"math"
	"testing"

	"pgregory.net/rapid"
)

func TestAxesCoverTheirValuesWithFewTicks(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		low := math.Pow(10, rapid.Float64Range(-3, 6).Draw(t, "low"))
		high := low * math.Pow(10, rapid.Float64Range(0, 9).Draw(t, "decades"))
		for _, a := range []Axis{Linear(high, " s"), Linear(high, ""), Log(low, high, " s")} {
			if a.low > low*1.001 || a.high < high*0.999 || len(a.ticks) < 2 || len(a.ticks) > mostTicks+1 {
				t.Fatalf("%v to %v gave %+v", low, high, a)
			}
		}
	})
}

func TestALineDoesNotGrowWithItsData(t *testing.T) {
	line := Line{Steps: true}
	for i := range 100_001 {
		line.Points = append(line.Points, Point{float64(i) / 1000, float64(i) / 1000})
	}
	path := Chart{X: Linear(100, " s"), Y: Linear(100, "%")}.path(line)
	if end := path[len(path)-10:]; len(path) > 10_000 || end != "H100.0V0.0" {
		t.Errorf("the path has %d bytes and ends in %s", len(path), end)
	}
}
