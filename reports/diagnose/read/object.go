package read

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"maps"
	"regexp"
	"slices"
	"strings"

	fastjson "github.com/goccy/go-json"
	corev1 "k8s.io/api/core/v1"
	eventsv1 "k8s.io/api/events/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// kopfPrefix begins the annotations in which kopf keeps its handlers' progress.
const kopfPrefix = "kopf.zalando.org/"

// An outline is as much of an object of any kind as tells what to do with it.
type outline struct {
	Kind     string
	Metadata struct {
		Name, Namespace, UID string
		CreationTimestamp    metav1.Time
		Annotations          map[string]string
	}
	Items                     []json.RawMessage
	InvolvedObject, Regarding *struct{}
	Spec                      struct{ Template, Selector, Ports, AccessModes, Resources json.RawMessage }
	Status                    status
}

// status has the fields that nodes, workloads and most custom resources report their state in.
type status struct {
	Conditions    []corev1.NodeCondition
	NodeInfo      struct{ KubeletVersion string }
	Replicas      *int
	ReadyReplicas int
	Message       string
}

// kind is in lower case. The items of a typed list have none, and a paste may have lost it.
func (o *outline) kind() string {
	switch spec := o.Spec; {
	case o.Items != nil:
		return "list"
	case o.InvolvedObject != nil || o.Regarding != nil:
		return "event"
	case o.Kind != "":
		return strings.ToLower(o.Kind)
	case o.Status.NodeInfo.KubeletVersion != "":
		return "node"
	case spec.AccessModes != nil && spec.Resources != nil:
		return "persistentvolumeclaim"
	case o.Status.Replicas != nil, spec.Template != nil, spec.Selector != nil,
		spec.Ports != nil, spec.AccessModes != nil:
		return "object"
	}
	return "pod"
}

// looseTime fits a time as other tools write it again, with a blank for the T or no colon in the zone.
var looseTime = regexp.MustCompile(`"(\d{4}-\d\d-\d\d)[ T]([\d:.]{8,})(?:(Z)|([+-]\d\d):?(\d\d))"`)

// decode reports whether JSON is well formed. A value of the wrong type costs only that value.
func decode[T any](data []byte) (v T, ok bool) {
	if fastjson.Unmarshal(data, &v) == nil {
		return v, true
	}
	data = bytes.ReplaceAll(looseTime.ReplaceAll(data, []byte(`"${1}T$2$3$4:$5"`)), []byte(`Z:"`), []byte(`Z"`))
	v = *new(T)
	err := json.Unmarshal(data, &v)
	_, mistyped := errors.AsType[*json.UnmarshalTypeError](err)
	return v, err == nil || mistyped
}

// addObject takes an object as JSON, and reports whether it was well formed.
func (f *file) addObject(data []byte) bool {
	o, ok := decode[outline](data)
	if !ok {
		return false
	}
	meta, s := o.Metadata, o.Status
	switch kind := o.kind(); kind {
	case "list":
		for _, item := range o.Items {
			f.addObject(item)
		}
	case "pod":
		pod, ok := decode[corev1.Pod](data)
		f.wasObject = ok && f.addPodObject(&pod)
		return ok
	case "event":
		old, ok := decode[corev1.Event](data)
		if !ok {
			return false
		}
		if o.Regarding != nil {
			e, _ := decode[eventsv1.Event](data) // It has the same times as the older form.
			old.InvolvedObject, old.Message, old.Source = e.Regarding, e.Note, e.DeprecatedSource
			old.Count, old.FirstTimestamp = e.DeprecatedCount, e.DeprecatedFirstTimestamp
			old.LastTimestamp, old.ReportingController = e.DeprecatedLastTimestamp, e.ReportingController
		}
		f.emit(FromEvent(&old))
	case "node":
		f.addNode(Node{meta.Name, s.NodeInfo.KubeletVersion, s.Conditions})
	case "kubeletconfiguration":
		f.addSettings(string(data))
	case "secret", "configmap", "persistentvolumeclaim":
		// A manifest has no UID until the API server has it.
		if meta.UID != "" {
			created := unix(meta.CreationTimestamp)
			f.addExisting(Object{Kind: kind, Ref: Ref{meta.Namespace, meta.Name}, Created: created})
		}
	default:
		f.addOther(object(kind, meta.Namespace, meta.Name), s, meta.Annotations)
	}
	f.wasObject = true
	return true
}

// addOther takes an object that is no pod. Its status may relay what its pods say, or why they were not made.
func (f *file) addOther(ref Ref, s status, annotations map[string]string) {
	say := func(form Form, text string) {
		if text != "" {
			f.emit(said(form, ref, text))
		}
	}
	say(Bare, s.Message)
	for _, c := range s.Conditions {
		form := Bare
		if c.Type == "ReplicaFailure" && c.Status == corev1.ConditionTrue {
			form = Status
		}
		say(form, cmp.Or(c.Message, c.Reason))
	}
	for _, key := range slices.Sorted(maps.Keys(annotations)) {
		if strings.HasPrefix(key, kopfPrefix) && strings.Contains(annotations[key], "lock_owner=") {
			ref = Ref{}
			say(Bare, annotations[key])
		}
	}
	// A workload whose replicas are all ready shows that its pods are well.
	f.evidence = f.evidence || s.Replicas != nil
	f.Unwell = f.Unwell || s.Replicas != nil && s.ReadyReplicas < *s.Replicas
}
