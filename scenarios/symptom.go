package scenarios

import (
	"fmt"
	"math"
	"slices"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/podstall/podstall/internal/quantity"
	"github.com/podstall/podstall/internal/words"
)

// A Symptom says what counts as the bug. Every part that is set must hold.
type Symptom struct {
	// NotReadyAfter matches pods that are not ready this long after creation.
	NotReadyAfter Duration `json:"notReadyAfter,omitempty" class:"plain"`
	// NotDeletedAfter matches pods that remain this long after their deletion
	// was asked for.
	NotDeletedAfter Duration `json:"notDeletedAfter,omitempty" class:"plain"`
	// Metric matches the values of a quantity that lie above or below a limit.
	Metric quantity.Name `json:"metric,omitempty" class:"plain"`
	// Above is the limit that a value must exceed, in the metric's unit.
	Above Amount `json:"above,omitempty" class:"plain"`
	// Below is the limit that a value must stay under.
	Below Amount `json:"below,omitempty" class:"plain"`
	// Pods is how many pods must match, or values where they are not of pods.
	Pods int `json:"pods,omitempty" class:"plain,positive"`
	// Batch limits the pods that count to one batch.
	Batch string `json:"batch,omitempty" class:"batch"`
	// Log is text that must appear in a component's log or a pod's events.
	Log string `json:"log,omitempty" class:"text"`
}

// An Expectation says whether a run should show its symptom.
type Expectation string

// The expectations.
const (
	ExpectReproduced Expectation = "reproduced"
	ExpectAbsent     Expectation = "absent"
)

// Bounds returns what a value of Metric must lie strictly between. A side that
// is not set is infinite.
func (y Symptom) Bounds() (above, below float64) {
	return y.Above.in(y.Metric, math.Inf(-1)), y.Below.in(y.Metric, math.Inf(1))
}

func (y Symptom) countsPods() bool {
	return y.NotReadyAfter != 0 || y.NotDeletedAfter != 0 || y.Metric != ""
}

func (s *Scenario) validateSymptom() field.ErrorList {
	y, at := s.Symptom, field.NewPath("symptom")
	errs := validateChoice(field.NewPath("expect"), s.Expect)
	if y == nil {
		return append(errs, refuseIf(s.Expect != "", field.NewPath("expect"),
			"needs a symptom, such as `symptom: {notReadyAfter: 2m}`")...)
	}
	_, unknown := s.referredBatch(at.Child("batch"), y.Batch)
	errs = slices.Concat(errs, unknown, y.validateMetric(at),
		validateWait(at.Child("notReadyAfter"), y.NotReadyAfter, maxRunWait),
		validateWait(at.Child("notDeletedAfter"), y.NotDeletedAfter, maxRunWait),
		validateOneLine(at.Child("log"), y.Log),
	)
	switch most := s.mostMatches(); {
	case !y.countsPods() && y.Log == "" && y.Above+y.Below == "":
		errs = append(errs, field.Forbidden(at, "needs notReadyAfter, notDeletedAfter, metric or log"))
	case y.countsPods() && y.Pods < 1:
		errs = append(errs, field.Invalid(at.Child("pods"), y.Pods, "must be at least 1"))
	case most > 0 && y.Pods > most:
		errs = append(errs, field.Invalid(at.Child("pods"), y.Pods,
			fmt.Sprintf("could never match, as there are only %d", most)))
	}
	return errs
}

func (y Symptom) validateMetric(at *field.Path) field.ErrorList {
	if y.Metric == "" {
		return refuseIf(y.Above+y.Below != "", at.Child("metric"),
			"is needed for above or below; "+words.Suggest("", y.Metric.Choices()))
	}
	if errs := validateChoice(at.Child("metric"), y.Metric); errs != nil {
		return errs
	}
	above, below := y.Bounds()
	return slices.Concat(
		y.Above.validate(at.Child("above"), y.Metric), y.Below.validate(at.Child("below"), y.Metric),
		validateMetricBatch(at.Child("batch"), y.Metric, y.Batch),
		refuseIf(y.Above+y.Below == "", at, "needs above or below beside its metric"),
		refuseIf(above >= below || below == 0, at.Child("below"),
			"could never match; it must be more than 0, and more than above"),
	)
}

// mostMatches is how many pods or values the symptom could match, and 0 where
// the scenario does not say.
func (s *Scenario) mostMatches() int {
	switch q := s.Symptom.Metric.Quantity(); {
	case q.Per == quantity.PerTrial:
		return 1
	case q.Name != "" && !q.HasBatch(), len(s.Steps) > 0:
		return 0
	}
	pods := 0
	for i := range s.Batches {
		if b := &s.Batches[i]; s.Symptom.Batch == "" || s.Symptom.Batch == b.Name {
			if b.Churn != nil || b.Selector != "" {
				return 0
			}
			pods += b.Pods
		}
	}
	return pods
}
