package read

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	eventsv1 "k8s.io/api/events/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/podstall/podstall/harness/podstate"
	"github.com/podstall/podstall/harness/results"
)

// A Pod is what a row, a description or an object says of a pod's state.
type Pod struct {
	results.WaitingPod
	// Well is set when it is ready or has done its work. The rest is then empty.
	Well bool
	// Row quotes it, if it came from a table.
	Row string
}

func (p *Pod) ref() Ref { return Ref{p.Namespace, p.Name} }

// Says returns a word from a pod's status as a message.
func Says(pod *results.WaitingPod, reason, message string) Message {
	said := strings.TrimSuffix(reason+": "+message, ": ")
	m := Message{
		Text: "pod status " + said, Row: said, Form: Status, Reason: reason, Node: pod.Node,
		Object: Ref{pod.Namespace, pod.Name}, Count: 1, First: Undated(), Last: Undated(),
	}
	if m.Object.IsPod() {
		m.Row = pod.Name + ": " + said
	}
	return m
}

func (f *file) addPod(p Pod) {
	if f.evidence = true; len(f.Pods) < maxKept {
		f.Pods = append(f.Pods, p)
	}
}

// unnamed returns a name for a pod whose own was cut off.
func (in *Input) unnamed() string {
	in.blocks++
	return fmt.Sprint("#", in.blocks)
}

// An Object is a secret, a ConfigMap or a claim that exists.
type Object struct {
	// Kind is in lower case.
	Kind string
	Ref
	// Age is in seconds, or zero if it is not known.
	Age float64
	Row string
}

func (f *file) addExisting(o Object) {
	if f.background = true; len(f.Objects) < maxKept {
		f.Objects = append(f.Objects, o)
	}
}

// addObject takes an object as JSON, and reports whether it was well formed.
func (f *file) addObject(data []byte) bool {
	var head struct {
		metav1.TypeMeta
		Metadata struct{ Name, Namespace, UID string }
		Items    []json.RawMessage
		// Events are known by these, where their kind was cut off.
		InvolvedObject, Regarding *corev1.ObjectReference
	}
	if json.Unmarshal(data, &head) != nil {
		return false
	}
	switch kind := strings.ToLower(head.Kind); {
	case head.Items != nil:
		for _, item := range head.Items {
			f.addObject(item)
		}
	case head.InvolvedObject != nil || head.Regarding != nil:
		var old corev1.Event
		var e eventsv1.Event
		if json.Unmarshal(data, &old) != nil || json.Unmarshal(data, &e) != nil {
			return false
		}
		if head.Regarding != nil {
			old.InvolvedObject, old.Message, old.Source, old.Count = e.Regarding, e.Note, e.DeprecatedSource, e.DeprecatedCount
			old.FirstTimestamp, old.LastTimestamp = e.DeprecatedFirstTimestamp, e.DeprecatedLastTimestamp
		}
		f.emit(FromEvent(&old))
	case kind == "kubeletconfiguration":
		f.addSettings(string(data))
	case kind == "secret", kind == "configmap", kind == "persistentvolumeclaim":
		// A manifest has no UID until the API server has it.
		if m := head.Metadata; m.UID != "" {
			f.addExisting(Object{Kind: kind, Ref: Ref{m.Namespace, m.Name}})
		}
	case kind == "pod", kind == "":
		var pod corev1.Pod
		if json.Unmarshal(data, &pod) != nil {
			return false
		}
		f.wasObject = f.addPodObject(&pod)
		return true
	default:
		return true
	}
	f.wasObject = true
	return true
}

// addPodObject reports whether the object had enough in it to be a pod.
func (f *file) addPodObject(pod *corev1.Pod) bool {
	// A pasted object does not say when it was taken, so it has no age.
	w, waiting := podstate.Waiting(pod, time.Time{})
	status := &pod.Status
	f.count(pod)
	statuses := slices.Concat(status.InitContainerStatuses, status.ContainerStatuses)
	if status.Phase == "" && len(status.Conditions)+len(statuses) == 0 && w.Progress == nil && !w.Terminating {
		if pod.Name != "" && pod.Kind != "" {
			f.background = true
			f.Note("a pod's YAML ends before its status, so it cannot show whether the pod waits")
		}
		return pod.Kind != ""
	}
	w.Name = cmp.Or(w.Name, f.unnamed())
	failed := status.Phase == corev1.PodFailed
	if failed {
		w.Reason, w.Message = cmp.Or(status.Reason, "Failed"), status.Message
	}
	if !waiting && !failed {
		f.addPod(Pod{WaitingPod: results.WaitingPod{Namespace: w.Namespace, Name: w.Name}, Well: true})
		return true
	}
	if w.Reason != "" {
		f.emit(Says(&w, w.Reason, w.Message))
	}
	for _, c := range status.Conditions {
		if c.Status == corev1.ConditionFalse && c.Reason != w.Reason && c.Message != "" {
			f.emit(Says(&w, c.Reason, c.Message))
			w.Running = w.Running || c.Reason == "ReadinessGatesNotReady"
		}
	}
	for _, c := range statuses {
		if waits := c.State.Waiting; waits != nil && waits.Reason != w.Reason {
			f.emit(Says(&w, waits.Reason, waits.Message))
		}
		end := cmp.Or(c.State.Terminated, c.LastTerminationState.Terminated)
		if end != nil && (end.ExitCode != 0 || end.Reason == "Error") && !c.Ready && !w.Terminating {
			how := fmt.Sprintf("%s, exit code %d %s", end.Reason, end.ExitCode, end.Message)
			f.emit(Says(&w, "Terminated", strings.TrimSpace(how)))
		}
	}
	f.addPod(Pod{WaitingPod: w})
	return true
}

func (in *Input) count(pod *corev1.Pod) {
	if len(pod.Spec.Volumes)+len(pod.Spec.Containers) == 0 || in.counted > maxKept {
		return
	}
	in.counted += 1 + len(pod.Spec.Volumes)
	if in.Censuses == nil {
		in.Censuses = map[string]*podstate.Census{}
	}
	if in.Censuses[pod.Spec.NodeName] == nil {
		in.Censuses[pod.Spec.NodeName] = new(podstate.Census)
	}
	in.Censuses[pod.Spec.NodeName].Add(pod)
}
