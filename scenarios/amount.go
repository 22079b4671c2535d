package scenarios

import (
	"cmp"

	"github.com/podstall/podstall/internal/quantity"
)

// An Amount is a value in the unit of some metric, as it was written: 30s, 20Mi or 80.
type Amount string

// unitOf returns a metric's unit. For an empty metric it is seconds, the unit of a gate's default.
func unitOf(metric quantity.Name) quantity.Unit {
	return cmp.Or(metric.Quantity().Unit, quantity.Seconds)
}

// in returns the amount in a metric's unit. If the amount is empty or invalid, it returns unset.
func (a Amount) in(metric quantity.Name, unset float64) float64 {
	if value, err := unitOf(metric).Parse(string(a)); err == nil {
		return value
	}
	return unset
}

// normal writes a time in its usual form, and a time of 0 as empty. Any other
// amount stays as written, so that validation can report it.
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
		"%s is measured for each %s, so it belongs to no batch; remove this field", metric, q.Per)
}
