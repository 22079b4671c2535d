package kopf

import (
	"encoding/json"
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
// is written only once the handler has returned.
type progress struct {
	Started timestamp `json:"started"`
	Stopped timestamp `json:"stopped,omitzero"`
	Delayed timestamp `json:"delayed,omitzero"`
	Purpose Cause     `json:"purpose"`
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

func (r progress) finished() bool { return r.Success || r.Failure }

func (r *progress) conclude(now time.Time, failure *TemporaryError) {
	r.Retries++
	if failure != nil {
		r.Delayed, r.Message = timestamp{now.Add(failure.Delay)}, failure.Message
		return
	}
	r.Stopped, r.Delayed, r.Success, r.Message = timestamp{now}, timestamp{}, true, ""
}

// withNulls is the record as it is mirrored to the status.
func (r progress) withNulls() dict {
	at := func(t timestamp) value {
		if t.IsZero() {
			return nil
		}
		return FormatTime(t.Time)
	}
	var message value
	if r.Message != "" {
		message = r.Message
	}
	return dict{
		{"started", at(r.Started)}, {"stopped", at(r.Stopped)}, {"delayed", at(r.Delayed)},
		{"purpose", string(r.Purpose)}, {"retries", r.Retries}, {"success", r.Success},
		{"failure", r.Failure}, {"message", message}, {"subrefs", nil},
	}
}

type counts struct{ succeeded, failed, left int }

func tally(records []progress) counts {
	var c counts
	for _, r := range records {
		switch {
		case r.Success:
			c.succeeded++
		case r.Failure:
			c.failed++
		default:
			c.left++
		}
	}
	return c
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
