package scenarios

import (
	"cmp"

	"github.com/podstall/podstall/internal/quantity"
)

// An Amount is a value in the unit of some metric, as it was written: 30s, 20Mi or 80.
type Amount string

// unitOf is seconds for a metric left out, which is a gate's default.
func unitOf(metric quantity.Name) quantity.Unit {
	return cmp.Or(metric.Quantity().Unit, quantity.Seconds)
}

// in returns the amount in a metric's unit, or unset if there is none to read.
func (a Amount) in(metric quantity.Name, unset float64) float64 {
	if value, err := unitOf(metric).Parse(string(a)); err == nil {
		return value
	}
	return unset
}

// normal writes a time in its usual form, and leaves out a time of 0. All else
// stays as written, for validation to judge.
func (a Amount) normal(metric quantity.Name) Amount {
	switch d, err := quantity.ParseDuration(string(a)); {
	case err != nil || unitOf(metric) != quantity.Seconds:
		return a
	case d == 0:
		return ""
	default:
		return Amount(Duration(d).String())
	}
}

func (a Amount) validate(at place, metric quantity.Name) {
	switch value, err := unitOf(metric).Parse(string(a)); {
	case a == "", at.refuseIf(err != nil, "%v", err):
	case unitOf(metric) == quantity.Seconds:
		d, _ := quantity.ParseDuration(string(a))
		at.wait(Duration(d), maxRunWait)
	default:
		at.refuseIf(value < 0, "%s must not be negative", a)
	}
}

func validateMetricBatch(at place, metric quantity.Name, batch string) {
	q := metric.Quantity()
	at.refuseIf(batch != "" && q.Name != "" && !q.HasBatch(),
		"%s has one value for each %s, which belongs to no batch; remove this", metric, q.Per)
}
