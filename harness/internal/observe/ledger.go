package observe

import (
	"fmt"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/podstall/podstall/harness/results"
	"github.com/podstall/podstall/scenarios"
)

// ReasonNotCreated is the reason of a pod that was due, and was never created.
const ReasonNotCreated = "NotCreated"

// A Batch says which pods to time, and how many to expect.
type Batch struct {
	Name string
	Pods int
	// Selector and Namespaces pick the batch's pods. No namespaces means all of them.
	Selector   labels.Selector
	Namespaces []string
	// Replaced is set if a pod that fails or is deleted must be replaced.
	Replaced bool
	Programs Programs
}

// A ledger compares the pods that a batch has with those that it should have.
type ledger struct {
	Batch
	pods []*timeline
	// started holds the pods in the order of their start.
	started []*timeline
	// due holds, for each pod that was asked for, when it should appear, and
	// dueByUnit holds the same by the unit that should make it.
	due       []time.Time
	dueByUnit map[string][]time.Time
	// reached holds the events that have happened to at least one of the pods.
	reached map[scenarios.Event]bool
}

// missing returns when each pod that did not exist at end was due. A pod that was not
// due yet counts as due at end.
func (l *ledger) missing(end time.Time) []time.Time {
	short := max(l.Pods, len(l.due))
	var departures []time.Time
	for _, t := range l.pods {
		if left := t.left(); l.Replaced && reachedBy(end, left) {
			departures = append(departures, left)
		} else if !t.created.After(end) {
			short--
		}
	}
	if short <= 0 {
		return nil
	}
	due := slices.Concat(l.due, departures, slices.Repeat([]time.Time{end}, max(0, l.Pods-len(l.due))))
	for i := range due {
		if due[i].After(end) {
			due[i] = end
		}
	}
	// It is not known which due time belongs to which pod. Giving the latest ones to
	// the missing pods never overstates a wait.
	slices.SortFunc(due, time.Time.Compare)
	return due[len(due)-short:]
}

// ready reports whether the batch has all its pods, and none of them is still starting.
func (l *ledger) ready(now time.Time) bool {
	return !slices.ContainsFunc(l.pods, func(t *timeline) bool { return t.ready.IsZero() && t.terminating.IsZero() }) &&
		len(l.missing(now)) == 0
}

// dues returns when each unit's pods were due, replacements included, in order.
func (l *ledger) dues() map[string][]time.Time {
	dues := make(map[string][]time.Time, len(l.dueByUnit))
	for unit, due := range l.dueByUnit {
		dues[unit] = slices.Clone(due)
	}
	for _, t := range l.pods {
		if left := t.left(); l.Replaced && !left.IsZero() {
			dues[t.unit] = append(dues[t.unit], left)
		}
	}
	for _, due := range dues {
		slices.SortFunc(due, time.Time.Compare)
	}
	return dues
}

func (l *ledger) results(start, end, disturbed time.Time, unfinished results.Outcome) []results.Pod {
	var pods []results.Pod
	dues := l.dues()
	for _, t := range l.pods {
		// A unit's pods take its due times in order.
		var due time.Time
		if open := dues[t.unit]; len(open) > 0 {
			due, dues[t.unit] = open[0], open[1:]
		}
		if !t.created.After(end) {
			pods = append(pods, t.result(start, due, end, disturbed, unfinished))
		}
	}
	for i, due := range l.missing(end) {
		pod := results.Pod{
			Name: fmt.Sprintf("%s-missing-%d", l.Name, i), Batch: l.Name,
			Due: new(due.Sub(start).Seconds()), Created: due.Sub(start).Seconds(), ObservedFor: end.Sub(due).Seconds(),
			Outcome: unfinished, Reason: ReasonNotCreated, Message: "the pod was due, and nothing created it",
		}
		if due.Equal(end) {
			pod.Reason, pod.Message = "NotLaunched", "the trial ended before the pod's turn came"
		}
		pods = append(pods, pod)
	}
	return pods
}
