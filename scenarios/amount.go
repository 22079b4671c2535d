package scenarios

import (
	"cmp"
	"fmt"

	"k8s.io/apimachinery/pkg/util/validation/field"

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

func (a Amount) validate(at *field.Path, metric quantity.Name) field.ErrorList {
	if a == "" {
		return nil
	}
	value, err := unitOf(metric).Parse(string(a))
	switch {
	case err != nil:
		return field.ErrorList{field.Forbidden(at, err.Error())}
	case unitOf(metric) == quantity.Seconds:
		d, _ := quantity.ParseDuration(string(a))
		return validateWait(at, Duration(d), maxRunWait)
	}
	return refuseIf(value < 0, at, fmt.Sprintf("%s must not be negative", a))
}

func validateMetricBatch(at *field.Path, metric quantity.Name, batch string) field.ErrorList {
	q := metric.Quantity()
	return refuseIf(batch != "" && q.Name != "" && !q.HasBatch(), at,
		fmt.Sprintf("%s has one value for each %s, which belongs to no batch; remove this", metric, q.Per))
}
