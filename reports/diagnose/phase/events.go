package phase

import (
	"cmp"
	"errors"
	"io/fs"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/podstall/podstall/harness/results"
	"github.com/podstall/podstall/reports/diagnose/read"
)

// eventStep is the step of an event's clock, which cuts off fractions.
const eventStep = 1

// podEvents is what only a pod's events tell. Times are Unix seconds; zero is not seen.
type podEvents struct {
	// attached is when its last volume was, and refused when its first sandbox had failed.
	scheduled, attached, refused float64
	// pulling holds when the kubelet first asked for each image. It is nil if no
	// event speaks of an image.
	pulling map[string]float64
	// lags are from the node's time for an event to the API server's.
	lags     []float64
	lastWord Phase
}

// eventsOf returns the events of each pod, by UID. It does not open the file for a
// trial in which no start is long enough for them to split.
func eventsOf(t *results.Trial) (map[string]podEvents, error) {
	if !slices.ContainsFunc(t.Pods, func(p results.Pod) bool {
		return p.Scheduled != nil && *cmp.Or(p.Started, &p.ObservedFor)-*p.Scheduled > clockSlack
	}) {
		return nil, nil
	}
	events, err := t.Events()
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	slices.SortStableFunc(events, func(a, b corev1.Event) int { return a.LastTimestamp.Compare(b.LastTimestamp.Time) })
	byUID := map[string]podEvents{}
	for i := range events {
		uid := string(events[i].InvolvedObject.UID)
		known := byUID[uid]
		known.add(&events[i])
		byUID[uid] = known
	}
	return byUID, nil
}

func (p *podEvents) add(e *corev1.Event) {
	first := cmp.Or(e.FirstTimestamp.Time, e.EventTime.Time)
	if first.IsZero() {
		return
	}
	at := read.Seconds(first)
	if e.Source.Component == "kubelet" && !e.CreationTimestamp.IsZero() {
		p.lags = append(p.lags, read.Seconds(e.CreationTimestamp.Time)-at)
	}
	switch e.Reason {
	case "Scheduled":
		p.scheduled = at
	case "SuccessfulAttachVolume":
		p.attached, p.lastWord = at+eventStep/2.0, Volumes
	case "FailedAttachVolume":
		p.lastWord = Attach
	case "FailedMount":
		if p.lastWord != Attach {
			p.lastWord = Volumes
		}
	case "FailedCreatePodSandBox":
		p.refused, p.lastWord = min(cmp.Or(p.refused, at+eventStep), at+eventStep), Sandbox
	case "Pulling", "Pulled":
		if p.pulling == nil {
			p.pulling = map[string]float64{}
		}
		p.lastWord = Containers
		if m := read.FromEvent(e); e.Reason == "Pulling" {
			p.pulling[m.Progress().Image], p.lastWord = at, Pull
		}
	}
}
