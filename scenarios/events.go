package scenarios

import (
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"
)

// An Event is the moment at which the first pod of a batch reaches a state.
type Event struct {
	Batch string    `json:"batch" class:"batch"`
	Event EventKind `json:"event" class:"plain"`
	// Container narrows started, exited or ready to one of the pod's containers.
	Container string `json:"container,omitempty" class:"container"`
}

// An EventKind is something that a pod's status shows.
type EventKind string

// The events. Without a container, started and ready refer to the whole pod, and exited to any container.
const (
	EventScheduled EventKind = "scheduled"
	EventStarted   EventKind = "started"
	EventExited    EventKind = "exited"
	EventReady     EventKind = "ready"
	EventDeleting  EventKind = "deleting"
	// EventAllReady is what afterReady waits for. A scenario cannot use it in `when`.
	EventAllReady EventKind = "allReady"
)

// Choices lists the allowed values.
func (EventKind) Choices() []string {
	return asStrings(EventScheduled, EventStarted, EventExited, EventReady, EventDeleting)
}

// Origin returns the event from which the step's time counts. The zero Event is the launch.
func (step Step) Origin() Event {
	switch {
	case step.When != nil:
		return *step.When
	case step.AfterReady != "":
		return Event{Batch: step.AfterReady, Event: EventAllReady}
	}
	return Event{}
}

func (s *Scenario) validateEvent(at place, e *Event) {
	if e == nil {
		return
	}
	at.child("batch").requiredIf(e.Batch == "", "name the batch whose pods to wait for")
	at.child("event").requiredIf(e.Event == "", "say what to wait for, such as started")
	at.child("event").choice(e.Event)
	at.child("container").refuseIf(e.Container != "" && (e.Event == EventScheduled || e.Event == EventDeleting),
		"only started, exited and ready take a container; remove it")
	// The containers of a selector's pods are not known.
	if b := s.referredBatch(at.child("batch"), e.Batch); b != nil && b.Selector == "" && e.Container != "" {
		spec, _ := b.patchedSpec() // The batch's own validation reports a bad patch.
		names := sets.KeySet(b.Programs)
		for _, c := range slices.Concat(spec.InitContainers, spec.Containers) {
			names.Insert(c.Name)
		}
		at.child("container").among(e.Container, sets.List(names))
	}
}
