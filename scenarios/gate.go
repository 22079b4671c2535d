package scenarios

import (
	"cmp"
	"encoding/json"
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/podstall/podstall/internal/fields"
	"github.com/podstall/podstall/internal/quantity"
	"github.com/podstall/podstall/internal/stats"
)

// A Gate limits how much worse than the first variant each other variant may be.
type Gate struct {
	Metric quantity.Name `json:"metric,omitempty" class:"plain"`
	// Stat reduces a trial's values to one number. Without it, every pod counts.
	Stat stats.Stat `json:"stat,omitempty" class:"plain"`
	// Batch limits the gate to one batch's pods.
	Batch string `json:"batch,omitempty" class:"batch"`
	// MaxRatio is the largest allowed ratio of candidate to baseline, or none.
	MaxRatio Ratio `json:"maxRatio,omitempty" class:"plain,positive"`
	// MinDelta is the smallest growth that can fail the ratio, in the metric's unit.
	MinDelta Amount `json:"minDelta,omitempty" class:"plain"`
	// Max is an absolute limit on the statistic, in the metric's unit.
	Max Amount `json:"max,omitempty" class:"plain"`
}

// WithDefaults returns the gate with its defaults: ready times may grow by 20%.
// Stat stays empty, because a gate without one covers every pod.
func (g Gate) WithDefaults() Gate {
	g.Metric, g.MaxRatio = cmp.Or(g.Metric, quantity.Ready), cmp.Or(g.MaxRatio, 1.2)
	g.MinDelta, g.Max = g.MinDelta.normal(g.Metric), g.Max.normal(g.Metric)
	return g
}

// Statistic returns the statistic whose ratio is judged. A gate without a Stat
// judges the p95, and also the slowest pod.
func (g Gate) Statistic() stats.Stat { return cmp.Or(g.Stat, stats.P95) }

// Ratio returns the largest allowed ratio, which is +Inf if there is none.
func (g Gate) Ratio() float64 { return float64(g.MaxRatio) }

// HasRatio reports whether the gate limits the ratio.
func (g Gate) HasRatio() bool { return !math.IsInf(g.Ratio(), 1) }

// Limit returns the absolute limit in the metric's unit, if there is one. A time
// of 0 is no limit, but a count of 0 is.
func (g Gate) Limit() (float64, bool) { return g.Max.in(g.Metric, 0), g.Max.normal(g.Metric) != "" }

// Delta returns the smallest growth that can fail the ratio, in the metric's unit.
func (g Gate) Delta() float64 { return g.MinDelta.in(g.Metric, 0) }

// Title names what the gate measures, as in "p95 ready time in batch web".
func (g Gate) Title() string { return g.Metric.Quantity().Title(string(g.Statistic()), g.Batch) }

// Validate says why a gate with its defaults cannot be applied.
func (g Gate) Validate() error {
	if problems := findProblems(func(at place) { validateGate(at, g) }); len(problems) > 0 {
		return problems[:1]
	}
	return nil
}

func validateGate(at place, g Gate) {
	at.child("metric").choice(g.Metric)
	at.child("stat").choice(g.Statistic())
	g.MinDelta.validate(at.child("minDelta"), g.Metric)
	g.Max.validate(at.child("max"), g.Metric)
	validateMetricBatch(at.child("batch"), g.Metric, g.Batch)
	_, limited := g.Limit()
	ratio := at.child("maxRatio")
	ratio.refuseIf(!g.HasRatio() && !limited, "is none, so the gate has nothing to judge; give it a max")
	ratio.invalidIf(!(g.MaxRatio > 0), g.Ratio(), "must be more than 0; 1.2 allows a slowdown of 20%%")
}

// AllGates returns Gate, if it is set, and then Gates, with their defaults.
func (s *Scenario) AllGates() []Gate {
	var all []Gate
	if s.Gate != nil {
		all = append(all, s.Gate.WithDefaults())
	}
	for _, g := range s.Gates {
		all = append(all, g.WithDefaults())
	}
	return all
}

func (s *Scenario) validateGates(at place, validate func(place, Gate)) {
	if s.Gate != nil {
		validate(at.child("gate"), *s.Gate)
	}
	validateList(at.child("gates"), s.Gates, maxGates, validate)
}

// A Ratio is a number. +Inf is written as none, because JSON has no infinity.
type Ratio float64

const noRatio = "none"

// MarshalJSON implements json.Marshaler.
func (r Ratio) MarshalJSON() ([]byte, error) {
	if math.IsInf(float64(r), 1) {
		return json.Marshal(noRatio)
	}
	return json.Marshal(float64(r))
}

// UnmarshalJSON implements json.Unmarshaler.
func (r *Ratio) UnmarshalJSON(data []byte) error {
	if fields.IsNull(data) {
		return nil
	}
	return r.UnmarshalText([]byte(strings.Trim(string(data), `"`)))
}

// UnmarshalText reads a number, or none.
func (r *Ratio) UnmarshalText(text []byte) error {
	written := strings.TrimSpace(string(text))
	value, err := strconv.ParseFloat(written, 64)
	switch {
	case strings.EqualFold(written, noRatio):
		value = math.Inf(1)
	case err != nil || !numberPattern.MatchString(written):
		return fmt.Errorf("%.40q is not a number; write it like 1.2, or none to use only the gate's max", written)
	}
	*r = Ratio(value)
	return nil
}
