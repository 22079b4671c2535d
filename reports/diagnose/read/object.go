package read

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/goccy/go-json"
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
		Name, Namespace, UID, ResourceVersion string
		CreationTimestamp                     metav1.Time
		Annotations                           map[string]string
	}
	Items                     []json.RawMessage
	InvolvedObject, Regarding *struct{}
	Spec                      map[string]json.RawMessage
	Status                    json.RawMessage
}

// status has the fields that nodes, workloads and most custom resources report their state in.
type status struct {
	Conditions    []corev1.NodeCondition
	NodeInfo      *struct{ KubeletVersion string }
	Replicas      *int
	ReadyReplicas int
	Message       string
}

// kind is in lower case. The items of a typed list have none, and a paste may have lost it.
func (o *outline) kind(s status) string {
	has := func(key string) bool { return o.Spec[key] != nil }
	switch {
	case o.InvolvedObject != nil || o.Regarding != nil:
		return "event"
	case o.Kind != "":
		return strings.ToLower(o.Kind)
	case s.NodeInfo != nil:
		return "node"
	case has("accessModes") && has("resources"):
		return "persistentvolumeclaim"
	case s.Replicas != nil, has("template"), has("selector"), has("ports"), has("accessModes"), has("finalizers"):
		return "object"
	}
	return "pod"
}

// addObject takes an object as JSON, and reports whether it was well formed.
func (f *file) addObject(data []byte) bool {
	var o outline
	if json.Unmarshal(data, &o) != nil {
		return false
	}
	var s status
	_ = json.Unmarshal(o.Status, &s) // A custom resource's status may have any shape.
	meta, kind := o.Metadata, o.kind(s)
	switch id := meta.UID + " " + meta.Name + " " + meta.ResourceVersion; {
	case o.Items != nil:
		for _, item := range o.Items {
			f.addObject(item)
		}
	case f.seen[id]:
		f.background = true
	case !f.addKind(kind, &o, s, data):
		return false
	case meta.UID != "" && meta.ResourceVersion != "" && f.collected && len(f.seen) < maxKept:
		f.seen[id] = true
	}
	f.wasObject = f.wasObject || kind != "pod" || f.seen[meta.UID+" "+meta.Name+" "+meta.ResourceVersion]
	return true
}

func (f *file) addKind(kind string, o *outline, s status, data []byte) (wellFormed bool) {
	meta := o.Metadata
	switch kind {
	case "pod":
		var pod corev1.Pod
		if json.Unmarshal(data, &pod) != nil {
			return false
		}
		f.wasObject = f.addPodObject(&pod)
	case "event":
		var old corev1.Event
		var e eventsv1.Event
		if json.Unmarshal(data, &old) != nil || o.Regarding != nil && json.Unmarshal(data, &e) != nil {
			return false
		}
		if o.Regarding != nil {
			old.InvolvedObject, old.Message, old.Source = e.Regarding, e.Note, e.DeprecatedSource
			old.Count, old.FirstTimestamp = e.DeprecatedCount, e.DeprecatedFirstTimestamp
			old.LastTimestamp, old.ReportingController = e.DeprecatedLastTimestamp, e.ReportingController
		}
		f.emit(FromEvent(&old))
	case "node":
		if s.NodeInfo == nil {
			s.NodeInfo = new(struct{ KubeletVersion string })
		}
		f.addNode(Node{meta.Name, s.NodeInfo.KubeletVersion, s.Conditions})
	case "kubeletconfiguration":
		f.addSettings(string(data))
	case "secret", "configmap", "persistentvolumeclaim":
		// A manifest has no UID until the API server has it.
		if meta.UID != "" {
			f.addExisting(Object{Kind: kind, Ref: Ref{meta.Namespace, meta.Name}, Created: unix(meta.CreationTimestamp)})
		}
	default:
		f.addOther(object(kind, meta.Namespace, meta.Name), s, meta.Annotations)
	}
	return true
}

// addOther takes an object that is no pod. Its status may relay what its pods say, or why they were not made.
func (f *file) addOther(ref Ref, s status, annotations map[string]string) {
	say := func(form Form, text string) {
		if text != "" {
			f.emit(Message{Text: text, Form: form, Object: ref, Count: 1, First: Undated(), Last: Undated()})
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
