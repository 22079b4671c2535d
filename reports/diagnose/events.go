package diagnose

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
)

// An event is one of a pod's, from the API or from kubectl's tables.
type event struct {
	namespace, pod, node string
	reason, message      string
	count                int
	// first and last are in seconds, on any one clock.
	first, last float64
	// line quotes it.
	line string
}

// addEvent takes events in the order in which they last happened.
func (f *facts) addEvent(e event) {
	switch e.reason {
	case "Scheduled", "Pulled", "Created", "Started":
		f.troubles.progressed(e.pod)
		return
	case "Pulling":
		// It follows a sandbox, but also each failed pull.
		for _, t := range f.troubles.byPod[e.pod] {
			t.open = t.open && t.complaint == pullFailed
		}
		return
	case "Logging":
		f.operator.addMessage(e.pod, e.message, e.line, undated)
		return
	}
	c, subject := complain(e.reason + " " + e.message)
	if c == noComplaint && e.reason == "FailedScheduling" {
		c = noNodeFits
	}
	if c == noComplaint {
		return
	}
	s := sighting{
		troubleKey: troubleKey{c, e.node, subject}, namespace: e.namespace, pod: e.pod,
		count: max(e.count, 1), first: e.first, last: e.last, line: e.line, open: true,
	}
	switch c {
	case mountTimeout:
		s.backoff = mountPatience
	case noNodeFits:
		s.node = ""
	}
	f.troubles.add(s)
}

// addStatuses counts what the stuck pods' statuses say, once all sources have
// had their word on each pod.
func (f *facts) addStatuses(pods []*pod) {
	for _, p := range pods {
		if !p.stuck || p.Running || p.Terminating || p.Reason == "" {
			continue
		}
		c, subject := complain(p.Reason + " " + p.Message)
		if c == noComplaint && p.Reason == "Unschedulable" {
			c = noNodeFits
		}
		if c == noComplaint {
			continue
		}
		line := p.line
		if line == "" || p.Message != "" {
			line = strings.TrimSuffix(p.Name+": "+p.Reason+": "+p.Message, ": ")
		}
		f.troubles.add(sighting{
			troubleKey: troubleKey{c, p.Node, subject}, namespace: p.Namespace, pod: p.Name,
			first: undated, last: undated, standing: true, line: line,
		})
	}
}

// addEventObjects takes the API's events, of the pods that are known to have waited.
func (f *facts) addEventObjects(objects []corev1.Event) {
	var events []event
	for i := range objects {
		about := objects[i].InvolvedObject
		if p := f.pods[about.Name]; p != nil && about.Kind == "Pod" && (p.uid == "" || p.uid == string(about.UID)) {
			e := eventOf(&objects[i])
			e.node = p.Node
			events = append(events, e)
		}
	}
	slices.SortStableFunc(events, func(a, b event) int { return cmp.Compare(a.last, b.last) })
	for _, e := range events {
		f.addEvent(e)
	}
}

func eventOf(object *corev1.Event) event {
	e := event{
		namespace: object.InvolvedObject.Namespace, pod: object.InvolvedObject.Name, node: object.Source.Host,
		reason: object.Reason, message: object.Message, count: int(object.Count), first: undated, last: undated,
	}
	// The scheduler fills in the newer fields, and the kubelet the older.
	first, last := object.FirstTimestamp.Time, object.LastTimestamp.Time
	if first.IsZero() {
		first, last = object.EventTime.Time, object.EventTime.Time
	}
	if series := object.Series; series != nil {
		e.count, last = int(series.Count), series.LastObservedTime.Time
	}
	if !first.IsZero() && !last.Before(first) {
		e.first, e.last = seconds(first), seconds(last)
	}
	e.line = fmt.Sprintf("%s (x%d) pod/%s: %s", e.reason, max(e.count, 1), e.pod, e.message)
	return e
}
