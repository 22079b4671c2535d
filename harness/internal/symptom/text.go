package symptom

import (
	"cmp"
	"errors"
	"io/fs"
	"math"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/podstall/podstall/harness/results"
)

// InEvent returns a test for a pod's event that holds the text.
func InEvent(text string) func(corev1.Event) bool {
	return func(e corev1.Event) bool {
		return e.InvolvedObject.Kind == "Pod" && (strings.Contains(e.Message, text) || strings.Contains(e.Reason, text))
	}
}

// findText looks in the pods' events, and then in the components' logs. Events
// are dropped by design, so only a kubelet's log can show that the text is absent.
func findText(text string, t *results.Trial) (Presence, *results.Match, error) {
	events, err := t.Events()
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return Unknown, nil, err
	}
	if i := slices.IndexFunc(events, InEvent(text)); i >= 0 {
		return Present, eventMatch(events[i], text, t), nil
	}
	all, err := logsOf(t)
	if err != nil {
		return Unknown, nil, err
	}
	var kubeletLogged, inDoubt bool
	var matches []*results.Match
	for _, log := range all {
		match, undated, err := log.find(text)
		if err != nil {
			return Unknown, nil, err
		} else if match != nil {
			matches = append(matches, match)
		}
		kubeletLogged, inDoubt = kubeletLogged || log.Component == results.ComponentKubelet, inDoubt || undated
	}
	if len(matches) == 0 && kubeletLogged && !inDoubt {
		return Absent, nil, nil
	} else if len(matches) == 0 {
		return Unknown, nil, nil
	}
	at := func(m *results.Match) float64 { return *cmp.Or(m.At, new(math.Inf(1))) }
	return Present, slices.MinFunc(matches, func(a, b *results.Match) int { return cmp.Compare(at(a), at(b)) }), nil
}

func eventMatch(e corev1.Event, text string, t *results.Trial) *results.Match {
	line := "event of pod " + e.InvolvedObject.Name + ": " + e.Reason + ": " + e.Message
	match := &results.Match{Component: cmp.Or(e.Source.Component, e.ReportingController), Line: excerpt(line, text)}
	if !e.CreationTimestamp.IsZero() {
		// The stamp is cut to a second, and no pod of the trial is older than the launch.
		match.At = new(max(0, e.CreationTimestamp.Sub(t.LaunchedAt).Seconds()))
	}
	return match
}
