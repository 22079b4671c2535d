package scenarios

import (
	"cmp"
	"encoding/json"
	"fmt"
	"iter"
	"math"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/podstall/podstall/internal/fields"
	"github.com/podstall/podstall/internal/quantity"
)

const maxGates = 50

// A Gate sets the limits that variants must keep, against the first.
type Gate struct {
	Metric Metric `json:"metric,omitempty" class:"plain"`
	// Stat reduces a trial's values to one number. Without it, every pod counts.
	Stat Stat `json:"stat,omitempty" class:"plain"`
	// Batch limits the gate to one batch's pods.
	Batch string `json:"batch,omitempty" class:"batch"`
	// MaxRatio is the largest allowed ratio of candidate to baseline. It is
	// +Inf, written as none, where only the absolute limit counts.
	MaxRatio float64 `json:"maxRatio,omitempty" class:"plain"`
	// MinDelta is the smallest slowdown that can fail the ratio.
	MinDelta Duration `json:"minDelta,omitempty" class:"plain"`
	// Max is an absolute limit on the statistic; 0 is none.
	Max Duration `json:"max,omitempty" class:"plain"`
	// MinAmount and MaxAmount take the place of MinDelta and Max for a metric
	// that is not a time.
	MinAmount, MaxAmount Amount `json:"-"`
}

// A Stat names a nearest-rank percentile.
type Stat string

// The statistics.
const (
	StatP50 Stat = "p50"
	StatP95 Stat = "p95"
	StatP99 Stat = "p99"
	StatMax Stat = "max"
)

// DefaultMaxRatio allows a quantity to grow by a fifth.
const DefaultMaxRatio = 1.2

// Statistic returns the statistic whose ratio is judged. A gate that names none
// judges the p95, and covers the slowest pod as well.
func (g Gate) Statistic() Stat { return cmp.Or(g.Stat, StatP95) }

// Limit returns the absolute limit in the metric's unit, if there is one. For a
// count, 0 is a limit like any other.
func (g Gate) Limit() (float64, bool) {
	return g.MaxAmount.in(g.Metric, g.Max.Seconds()), g.Max != 0 || g.MaxAmount != ""
}

// Delta returns the smallest growth that can fail the ratio, in the metric's unit.
func (g Gate) Delta() float64 { return g.MinAmount.in(g.Metric, g.MinDelta.Seconds()) }

// SetLimit reads the absolute limit in the unit of the gate's metric.
func (g *Gate) SetLimit(text string) error {
	g.Max, g.MaxAmount = splitAmount(Amount(text), g.Metric)
	return Amount(text).check(g.Metric)
}

// SetDelta reads the smallest growth that can fail the ratio, likewise.
func (g *Gate) SetDelta(text string) error {
	g.MinDelta, g.MinAmount = splitAmount(Amount(text), g.Metric)
	return Amount(text).check(g.Metric)
}

// AllGates returns Gate, if it is set, and then Gates.
func (s *Scenario) AllGates() []Gate {
	var all []Gate
	for _, g := range s.gates() {
		all = append(all, *g)
	}
	return all
}

// gates yields each gate with the place where it is written.
func (s *Scenario) gates() iter.Seq2[*field.Path, *Gate] {
	return func(yield func(*field.Path, *Gate) bool) {
		if s.Gate != nil && !yield(field.NewPath("gate"), s.Gate) {
			return
		}
		for i := range s.Gates {
			if !yield(field.NewPath("gates").Index(i), &s.Gates[i]) {
				return
			}
		}
	}
}

func (s *Scenario) validateGates() field.ErrorList {
	if len(s.Gates) > maxGates {
		return field.ErrorList{field.TooMany(field.NewPath("gates"), len(s.Gates), maxGates)}
	}
	var errs field.ErrorList
	for at, g := range s.gates() {
		_, limited := g.Limit()
		errs = slices.Concat(errs,
			validateChoice(at.Child("metric"), g.Metric), validateChoice(at.Child("stat"), g.Stat),
			validateWait(at.Child("minDelta"), g.MinDelta, maxRunWait), validateWait(at.Child("max"), g.Max, maxRunWait),
			g.written().MinDelta.validate(at.Child("minDelta"), g.Metric), g.written().Max.validate(at.Child("max"), g.Metric),
			g.Metric.validateBatch(at.Child("batch"), g.Batch),
			refuseIf(math.IsInf(g.MaxRatio, 1) && !limited, at.Child("maxRatio"), "none leaves this gate with nothing to judge; give it a max"),
		)
		if !(g.MaxRatio > 0) {
			errs = append(errs, field.Invalid(at.Child("maxRatio"), g.MaxRatio, "must be more than 0; 1.2 allows a slowdown of 20%"))
		}
	}
	return errs
}

// validateGateBatches is apart from validateGates, as variants can change the batches.
func (s *Scenario) validateGateBatches() field.ErrorList {
	var errs field.ErrorList
	for at, g := range s.gates() {
		_, unknown := s.referredBatch(at.Child("batch"), g.Batch)
		errs = append(errs, unknown...)
	}
	return errs
}

// A writtenGate sets the limits that variants must keep, against the first.
type writtenGate struct {
	Metric Metric `json:"metric,omitempty" class:"plain"`
	// Stat reduces a trial's values to one number. Without it, every pod counts.
	Stat Stat `json:"stat,omitempty" class:"plain"`
	// Batch limits the gate to one batch's pods.
	Batch string `json:"batch,omitempty" class:"batch"`
	// MaxRatio is the largest allowed ratio of candidate to baseline, or none.
	MaxRatio ratio `json:"maxRatio,omitempty" class:"plain,positive"`
	// MinDelta is the smallest growth that can fail the ratio, in the metric's unit.
	MinDelta Amount `json:"minDelta,omitempty" class:"plain"`
	// Max is an absolute limit on the statistic, in the metric's unit.
	Max Amount `json:"max,omitempty" class:"plain"`
}

func (g Gate) written() writtenGate {
	return writtenGate{g.Metric, g.Stat, g.Batch, ratio(g.MaxRatio), joinAmount(g.MinDelta, g.MinAmount), joinAmount(g.Max, g.MaxAmount)}
}

func (w writtenGate) gate() Gate {
	g := Gate{Metric: w.Metric, Stat: w.Stat, Batch: w.Batch, MaxRatio: float64(w.MaxRatio)}
	g.MinDelta, g.MinAmount = splitAmount(w.MinDelta, w.Metric)
	g.Max, g.MaxAmount = splitAmount(w.Max, w.Metric)
	return g
}

// splitAmount makes a time a Duration. All else stays as written, for validation to judge.
func splitAmount(a Amount, m Metric) (Duration, Amount) {
	if d, err := quantity.ParseDuration(string(a)); err == nil && m.unit() == quantity.Seconds {
		return Duration(d), ""
	}
	return 0, a
}

func joinAmount(d Duration, a Amount) Amount {
	if d != 0 {
		return Amount(d.String())
	}
	return a
}

// MarshalJSON writes the gate as a file has it, with its limits in the metric's unit.
func (g Gate) MarshalJSON() ([]byte, error) { return json.Marshal(g.written()) }

// UnmarshalJSON implements json.Unmarshaler.
func (g *Gate) UnmarshalJSON(data []byte) error {
	w := g.written()
	err := json.Unmarshal(data, &w)
	*g = w.gate()
	return err
}

// A ratio is a number, or none for +Inf, which JSON cannot hold.
type ratio float64

const noRatio = "none"

func (r ratio) MarshalJSON() ([]byte, error) {
	if math.IsInf(float64(r), 1) {
		return json.Marshal(noRatio)
	}
	return json.Marshal(float64(r))
}

func (r *ratio) UnmarshalJSON(data []byte) error {
	if fields.IsNull(data) {
		return nil
	}
	return r.UnmarshalText([]byte(strings.Trim(string(data), `"`)))
}

func (r *ratio) UnmarshalText(text []byte) error {
	written := strings.TrimSpace(string(text))
	value, err := strconv.ParseFloat(written, 64)
	switch {
	case strings.EqualFold(written, noRatio):
		value = math.Inf(1)
	case err != nil || !numberPattern.MatchString(written):
		return fmt.Errorf("%.40q is not a number; write it like 1.2, or none for an absolute limit alone", written)
	}
	*r = ratio(value)
	return nil
}
