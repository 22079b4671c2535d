package kopf

import (
	"encoding/json"
	"fmt"
	"maps"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
)

const (
	annotationPrefix = "kopf.zalando.org/"
	lastHandledKey   = annotationPrefix + "last-handled-configuration"
	touchKey         = annotationPrefix + "touch-dummy"

	timeLayout = "2006-01-02T15:04:05.000000"
)

// FormatTime writes t as kopf does: in UTC, with microseconds and no zone.
func FormatTime(t time.Time) string { return t.UTC().Format(timeLayout) }

type timestamp struct{ time.Time }

func (t timestamp) MarshalJSON() ([]byte, error) { return json.Marshal(FormatTime(t.Time)) }

func (t *timestamp) UnmarshalJSON(data []byte) error {
	var text string
	err := json.Unmarshal(data, &text)
	if err == nil && text != "" {
		// kopf adds the zone from 1.37.
		t.Time, err = time.Parse(timeLayout, strings.TrimSuffix(text, "+00:00"))
	}
	return err
}

// A progress is a handler's record, kept in an annotation named after it. It
// is written only once the handler has failed, and is purged when it succeeds.
type progress struct {
	Started timestamp `json:"started"`
	Delayed timestamp `json:"delayed,omitzero"`
	Purpose string    `json:"purpose"`
	Retries int       `json:"retries"`
	Success bool      `json:"success"`
	Failure bool      `json:"failure"`
	Message string    `json:"message,omitempty"`
}

// progressOf reads a handler's record. One that cannot be read counts as absent.
func progressOf(pod *corev1.Pod, handler string) (r progress, ok bool) {
	err := json.Unmarshal([]byte(pod.Annotations[annotationPrefix+handler]), &r)
	return r, err == nil
}

// A status is what kopf tries to keep in status.kopf: a handler's record, or the time of a touch.
type status struct {
	Progress map[string]mirror `json:"progress,omitempty"`
	Dummy    string            `json:"dummy,omitempty"`
}

// A mirror is a record with the fields that are null.
type mirror struct {
	progress
	Stopped *timestamp `json:"stopped"`
	Subrefs []string   `json:"subrefs"`
}

// String writes the status as Python prints it.
func (s *status) String() string {
	for handler, r := range s.Progress {
		return fmt.Sprintf("{'progress': {'%s': {'started': '%s', 'stopped': None, 'delayed': '%s', 'purpose': '%s', "+
			"'retries': %d, 'success': False, 'failure': False, 'message': %s, 'subrefs': None}}}",
			handler, FormatTime(r.Started.Time), FormatTime(r.Delayed.Time), r.Purpose, r.Retries, repr(r.Message))
	}
	return fmt.Sprintf("{'dummy': '%s'}", s.Dummy)
}

// repr quotes a string as Python does.
func repr(text string) string {
	quote := "'"
	if strings.Contains(text, "'") && !strings.Contains(text, `"`) {
		quote = `"`
	}
	escapes := strings.NewReplacer(`\`, `\\`, quote, `\`+quote, "\n", `\n`, "\r", `\r`, "\t", `\t`)
	return quote + escapes.Replace(text) + quote
}

// essenceOf is the part of a pod whose change counts as an update.
func essenceOf(pod *corev1.Pod) (string, error) {
	var essence struct {
		Spec     corev1.PodSpec `json:"spec"`
		Metadata struct {
			Labels      map[string]string `json:"labels,omitempty"`
			Annotations map[string]string `json:"annotations,omitempty"`
		} `json:"metadata,omitzero"`
	}
	essence.Spec, essence.Metadata.Labels = pod.Spec, pod.Labels
	annotations := maps.Clone(pod.Annotations)
	maps.DeleteFunc(annotations, func(key, _ string) bool {
		return strings.HasPrefix(key, annotationPrefix) || key == corev1.LastAppliedConfigAnnotation
	})
	if len(annotations) > 0 {
		essence.Metadata.Annotations = annotations
	}
	text, err := compactJSON(essence)
	return text + "\n", err
}

// compactJSON leaves <, > and & alone, as Python does.
func compactJSON(v any) (string, error) {
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	err := encoder.Encode(v)
	return strings.TrimSuffix(text.String(), "\n"), err
}
