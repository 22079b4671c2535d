package results

import (
	"fmt"
	"regexp"
	"slices"
)

// An Omission is a part of the scenario that did not take place.
type Omission struct {
	Kind OmissionKind `json:"kind"`
	// Index is the place in the scenario's faults or steps, from 0.
	Index int `json:"index"`
}

// An OmissionKind says what did not take place.
type OmissionKind string

// The kinds of omission.
const (
	FaultNotApplied         OmissionKind = "faultNotApplied"
	OperatorFaultNotApplied OmissionKind = "operatorFaultNotApplied"
	StepNotRun              OmissionKind = "stepNotRun"
	StepFoundNothing        OmissionKind = "stepFoundNothing"
)

func (o Omission) String() string {
	switch o.Kind {
	case FaultNotApplied:
		return fmt.Sprintf("faults[%d] applied to no call; check its match, at and for, "+
			"or set avoidable: true in a control that is meant to make no such call", o.Index)
	case OperatorFaultNotApplied:
		return "operator.fault applied to no pod; only the mock injects it, so check operator.command, " +
			"and the fault's pod, after and recreated"
	case StepNotRun:
		return fmt.Sprintf("the trial ended before steps[%d] was carried out", o.Index)
	case StepFoundNothing:
		return fmt.Sprintf("steps[%d] found nothing to act on", o.Index)
	}
	return "a part of the scenario did not take place"
}

// Omit records that a part of the scenario did not take place.
func (t *Trial) Omit(kind OmissionKind, index int) {
	if o := (Omission{kind, index}); !slices.Contains(t.Omissions, o) {
		t.Omissions = append(t.Omissions, o)
	}
}

// Omitted reports whether the trial has an omission of a kind.
func (t *Trial) Omitted(kind OmissionKind) bool {
	return slices.ContainsFunc(t.Omissions, func(o Omission) bool { return o.Kind == kind })
}

// stepTolerance is how many seconds after its time a step may act, and still be on time.
const stepTolerance = 2.0

// omissionNote matches the notes in which older releases stored omissions.
var omissionNote = regexp.MustCompile(
	`^(faults\[\d+\] met no call|the trial ended with \d+ of its \d+ steps|operator\.command ran in place of the mock)`)

// Unperformed returns a sentence for each part of the scenario that did not take
// place as written. A trial that has any cannot show that a symptom is absent,
// or that a candidate is good.
func (t *Trial) Unperformed() (sentences []string) {
	for _, o := range t.Omissions {
		sentences = append(sentences, o.String())
	}
	for _, s := range t.Steps {
		if s.Due != nil && s.At-*s.Due > stepTolerance {
			late := fmt.Sprintf("the step %s ran late: it was due at %.0f s and ran at %.0f s", s.Do, *s.Due, s.At)
			sentences = append(sentences, late)
		}
	}
	for _, note := range t.Notes {
		if omissionNote.MatchString(note) {
			sentences = append(sentences, note)
		}
	}
	return sentences
}
