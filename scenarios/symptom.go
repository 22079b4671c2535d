package scenarios

import (
	"maps"
	"math"
	"slices"
	"strings"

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
	// Violates matches pods that break an invariant: its name, NAME/CLAUSE, or any.
	Violates string `json:"violates,omitempty" class:"plain"`
	// Pods is how many pods must match. For a metric that is not measured per pod, it counts values.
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

// Bounds returns the limits that a value of Metric must lie strictly between. One that is not set is infinite.
func (y *Symptom) Bounds() (above, below float64) {
	return y.Above.in(y.Metric, math.Inf(-1)), y.Below.in(y.Metric, math.Inf(1))
}

// HasTimeLimit reports whether there is a symptom, and it gives pods a time to be ready or deleted in.
func (y *Symptom) HasTimeLimit() bool {
	return y != nil && (y.NotReadyAfter != 0 || y.NotDeletedAfter != 0)
}

func (y *Symptom) countsPods() bool {
	return y.HasTimeLimit() || y.Metric != "" || y.Violates != ""
}

func (s *Scenario) validateSymptom(top place) {
	y, at := s.Symptom, top.child("symptom")
	top.child("expect").choice(s.Expect)
	if y == nil {
		top.child("expect").refuseIf(s.Expect != "", "needs a symptom, such as `symptom: {notReadyAfter: 2m}`")
		return
	}
	s.referredBatch(at.child("batch"), y.Batch)
	y.validateMetric(at)
	y.validateViolates(at.child("violates"))
	at.child("notReadyAfter").wait(y.NotReadyAfter, maxRunWait)
	at.child("notDeletedAfter").wait(y.NotDeletedAfter, maxRunWait)
	at.child("log").oneLine(y.Log)
	empty := !y.countsPods() && y.Log == "" && y.Above+y.Below == ""
	if !at.refuseIf(empty, "needs notReadyAfter, notDeletedAfter, metric, violates or log") {
		most := s.mostMatches()
		at.child("pods").invalidIf(y.countsPods() && y.Pods < 1, y.Pods, "must be at least 1")
		at.child("pods").invalidIf(most > 0 && y.Pods > most, y.Pods, "could never match, as a trial has only %d", most)
	}
}

func (y *Symptom) validateMetric(at place) {
	metric := at.child("metric")
	metric.choice(y.Metric)
	metric.refuseIf(y.Metric == "" && y.Above+y.Below != "",
		"is needed with above or below; %s", words.Suggest("", y.Metric.Choices()))
	if y.Metric == "" || metric.failed() {
		return
	}
	y.Above.validate(at.child("above"), y.Metric)
	y.Below.validate(at.child("below"), y.Metric)
	validateMetricBatch(at.child("batch"), y.Metric, y.Batch)
	at.refuseIf(y.Above+y.Below == "", "has a metric, so it needs above or below, such as `above: 30s`")
	above, below := y.Bounds()
	at.child("below").refuseIf(above >= below || below == 0,
		"could never match; it must be more than 0, and more than above")
}

// AnyInvariant is the value of Violates that matches every violation.
const AnyInvariant = "any"

// Clauses returns, for each invariant, the ways in which it can be broken.
func Clauses() map[string][]string {
	return map[string][]string{
		"pod-starts": strings.Fields(`no-sandbox not-started stays-created not-restarted against-policy runs-twice
			starts-after-end`),
		"pod-ends": strings.Fields(`no-sigterm no-sigterm-sidecar no-sigterm-pulling grace-cut grace-exceeded
			starts-after-deletion stays-pulling stays-unstarted stays-sandbox
			stays-mounted stays-empty deadline-ignored`),
		"order-kept": strings.Fields(`starts-early init-runs-again sidecar-stops-early ready-early stays-ready
			stays-ready-stopping stays-unready probe-ignored`),
		"status-true": strings.Fields(`terminal-phase-changed back-to-pending running-uninitialized
			terminal-while-running wrong-phase not-terminal deleted-not-terminal
			status-lost exit-code-lost wrong-exit-code restart-count-fell
			start-not-reported exit-not-reported wrong-ready-condition`),
		"volumes-intact":   strings.Fields(`unmounted emptied stale`),
		"restart-harmless": strings.Fields(`container-stopped pod-rejected readiness-lost`),
		"cleaned-up":       strings.Fields(`container-runs sandbox-runs volume-stays folder-stays`),
	}
}

func (y *Symptom) validateViolates(at place) {
	name, clause, hasClause := strings.Cut(y.Violates, "/")
	if y.Violates == "" || y.Violates == AnyInvariant {
		return
	}
	clauses, known := Clauses()[name]
	names := append(slices.Sorted(maps.Keys(Clauses())), AnyInvariant)
	if !at.invalidIf(!known, y.Violates, "is not an invariant; %s", words.Suggest(name, names)) {
		at.invalidIf(hasClause && !slices.Contains(clauses, clause), y.Violates,
			"is not a clause of %s; %s", name, words.Suggest(clause, clauses))
	}
}

// mostMatches is how many pods or values the symptom could match, or 0 if that is not known in advance.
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
