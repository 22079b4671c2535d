// Package symptom says whether a trial shows its scenario's symptom, or a crash.
package symptom

import (
	"math"
	"slices"
	"strings"

	"github.com/podstall/podstall/harness/invariant"
	"github.com/podstall/podstall/harness/measure"
	"github.com/podstall/podstall/harness/results"
	"github.com/podstall/podstall/internal/quantity"
	"github.com/podstall/podstall/scenarios"
)

// A Presence says whether a symptom showed. The minimum of its parts' values is that of the whole symptom.
type Presence int

// Whether a symptom showed.
const (
	Absent Presence = iota
	Unknown
	Present
)

// Judge sets t.Reproduced, and leaves it nil if the trial cannot tell. It reads
// the trial's evidence, so the logs must have been stored.
func Judge(scenario *scenarios.Scenario, t *results.Trial) error {
	s := scenario.Symptom
	// A stall that kept the steps from running is not the stall that they are meant to provoke.
	// But a violated invariant is a bug, whatever provoked it.
	if s.Violates == "" && t.Omitted(results.StepNotRun) {
		return nil
	}
	v, err := OfValues(s, measure.From(t))
	if err == nil && s.Violates != "" {
		var h *results.History
		if h, err = t.History(); err == nil {
			violated, _ := OfViolations(scenario, t, h)
			v = min(v, violated)
		}
	}
	if err == nil && s.Log != "" {
		var logged Presence
		logged, t.Matched, err = findText(s.Log, t)
		v = min(v, logged)
	}
	// A trial that did not run as written cannot show that the symptom is absent.
	if err == nil && (v == Present || v == Absent && len(t.Unperformed()) == 0) {
		t.Reproduced = new(v == Present)
	}
	return err
}

// OfViolations judges the part of a symptom that concerns invariants. pending is set if
// one of those invariants cannot be judged until more time has passed.
func OfViolations(s *scenarios.Scenario, t *results.Trial, h *results.History) (v Presence, pending bool) {
	y := s.Symptom
	j, pods := invariant.Judge(s, t, h, y.Batch), map[string]bool{}
	for _, violation := range j.Violations {
		if violation.Matches(y.Violates) {
			pods[violation.Pod] = true
		}
	}
	name, _, _ := strings.Cut(y.Violates, "/")
	covered := func(other string) bool { return name == scenarios.AnyInvariant || name == other }
	if len(pods) >= max(y.Pods, 1) {
		v = Present
	} else if slices.ContainsFunc(j.Unchecked, covered) {
		v = Unknown
	}
	return v, j.Moving || slices.ContainsFunc(j.Pending, covered)
}

// A limit is a part of a symptom: values must lie strictly between its bounds.
type limit struct {
	name         quantity.Name
	above, below float64
}

func limitsOf(s *scenarios.Symptom) (limits []limit) {
	if s.NotReadyAfter > 0 {
		limits = append(limits, limit{quantity.Ready, s.NotReadyAfter.Seconds(), math.Inf(1)})
	}
	if s.NotDeletedAfter > 0 {
		limits = append(limits, limit{quantity.Deleted, s.NotDeletedAfter.Seconds(), math.Inf(1)})
	}
	if s.Metric != "" {
		above, below := s.Bounds()
		limits = append(limits, limit{s.Metric, above, below})
	}
	return limits
}

// OfValues judges the parts of a symptom that concern quantities. For a trial
// that is still running, Present is final, and so is Absent once nothing more
// is to be launched or done.
func OfValues(s *scenarios.Symptom, source measure.Observations) (Presence, error) {
	v := Present
	for _, l := range limitsOf(s) {
		values, err := source.Of(l.name)
		if err != nil {
			return Unknown, err
		}
		q := l.name.Quantity()
		if q.HasBatch() {
			values = measure.InBatch(values, s.Batch)
		}
		var count [Present + 1]int
		for _, value := range values {
			count[l.judge(value, source)]++
		}
		if source.Live && q.Per == quantity.PerPod {
			// A pod that has no value yet may still get one.
			count[Unknown] += podsIn(source.Trial, s.Batch) - len(values)
		}
		switch need := max(s.Pods, 1); {
		case count[Present] >= need:
		case count[Present]+count[Unknown] >= need || len(values) == 0:
			v = min(v, Unknown)
		default:
			v = Absent
		}
	}
	return v, nil
}

func podsIn(t *results.Trial, batch string) (n int) {
	for i := range t.Pods {
		if batch == "" || t.Pods[i].Batch == batch {
			n++
		}
	}
	return n
}

// rounding is added to a wait that has not ended, because a symptom's limit may equal the timeout.
const rounding = 1e-6

func (l limit) judge(v measure.Value, source measure.Observations) Presence {
	if !v.Bounded() && (l.name == quantity.Started || l.name == quantity.Ready) {
		if source.Live && v.Pod.UID == "" {
			// Its clock starts again if it is created after all.
			return Unknown
		}
		if v.Pod.Terminating != nil {
			// Nobody can tell whether it would have started after its deletion began.
			v.Low = *v.Pod.Terminating
		}
	}
	if q := l.name.Quantity(); !v.Bounded() && q.Unit == quantity.Seconds && v.Low > 0 {
		v.Low += rounding
	}
	switch {
	case v.High <= l.above || v.Low >= l.below:
		return Absent
	case v.Low > l.above && (v.High < l.below || math.IsInf(l.below, 1)):
		return Present
	default:
		return Unknown
	}
}
