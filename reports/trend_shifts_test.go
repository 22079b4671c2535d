package reports

import (
	"math"
	"slices"
	"testing"
)

func TestShifts(t *testing.T) {
	for _, c := range []struct {
		name   string
		levels []float64
		runs   []int
		want   []int
	}{
		{"too short", []float64{1, 9}, []int{1, 1}, nil},
		{"constant", []float64{80}, []int{30}, nil},
		{"one more in eighty", []float64{80, 81}, []int{15, 15}, nil},
		{"a step", []float64{1, 1.5}, []int{12, 18}, []int{12}},
		{"the newest run", []float64{1, 3}, []int{29, 1}, []int{29}},
		{"a regression and its fix", []float64{1, 1.5, 1}, []int{10, 10, 10}, []int{10, 20}},
		{"two steps", []float64{1, 2, 4}, []int{10, 10, 10}, []int{10, 20}},
		{"one odd run", []float64{1, 5, 1}, []int{15, 1, 14}, nil},
	} {
		var logs []float64
		for i, level := range c.levels {
			logs = append(logs, slices.Repeat([]float64{math.Log(level)}, c.runs[i])...)
		}
		if got := findShifts(logs, 0.05); !slices.Equal(got, c.want) {
			t.Errorf("%s: got %v, want %v", c.name, got, c.want)
		}
	}
}

func TestOutliers(t *testing.T) {
	for name, c := range map[string]struct {
		logs []float64
		want []int
	}{
		"no runs":        {nil, nil},
		"a step":         {[]float64{0, 0, 0, 0, 1, 1, 1, 1}, nil},
		"an episode":     {[]float64{0, 0, 0, 0, 3, 3, 3, 0, 0, 0, 0}, nil},
		"the newest run": {[]float64{0, 0, 0, 0, 0, 0, 3}, nil},
		"two in a row":   {[]float64{0, 0, 0, 0, 3, 3, 0, 0, 0, 0}, []int{4, 5}},
		"near a step":    {[]float64{0, 0, 0, 0, 5, 0, 1, 1, 1, 1}, []int{4}},
	} {
		if got := findOutliers(c.logs); !slices.Equal(got, c.want) {
			t.Errorf("%s: got %v, want %v", name, got, c.want)
		}
	}
}
