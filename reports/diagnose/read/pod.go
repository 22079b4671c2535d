package read

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/podstall/podstall/harness/podstate"
	"github.com/podstall/podstall/harness/results"
)

// A Pod is what a row, a description or an object says of a pod's state.
type Pod struct {
	results.WaitingPod
	// Well is set when it is ready or has done its work. Only the names of WaitingPod then count.
	Well bool
	// Restarts is the most of any container.
	Restarts int
	// The times come only from an object. They are in Unix seconds, or zero. Changed is its last change of
	// a condition, Crashed the last time that a container failed in a loop, and Deadline the end of its grace period.
	Created, Changed, Crashed, Deadline float64
	// Failed is set when it has ended in failure, and will not run again. Probing is set
	// when a container runs and is not ready, which only its probes can cause.
	Failed, Probing bool
	// Row quotes it, if it came from a table.
	Row string
}

func (p *Pod) ref() Ref { return Ref{p.Namespace, p.Name} }

// Says returns a word from a pod's status as a message.
func Says(pod *results.WaitingPod, reason, message string) Message {
	words := strings.TrimSuffix(reason+": "+message, ": ")
	m := said(Status, Ref{pod.Namespace, pod.Name}, "pod status "+words)
	if m.Row, m.Reason, m.Node = words, reason, pod.Node; m.Object.IsPod() {
		m.Row = pod.Name + ": " + words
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
	// Created is in Unix seconds, or zero if it is not known.
	Created float64
	Row     string
}

func (f *file) addExisting(o Object) {
	if f.background = true; len(f.Objects) < maxKept {
		f.Objects = append(f.Objects, o)
	}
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
	p := Pod{Created: unix(pod.CreationTimestamp)}
	if w.Terminating {
		p.Deadline = unix(*pod.DeletionTimestamp)
	}
	for _, c := range status.Conditions {
		p.Changed = max(p.Changed, unix(c.LastTransitionTime))
	}
	for _, c := range statuses {
		p.Restarts = max(p.Restarts, int(c.RestartCount))
		p.Probing = p.Probing || w.Running && c.State.Running != nil && !c.Ready && c.Name != ""
		if end := failure(c); end != nil {
			p.Crashed = max(p.Crashed, unix(end.FinishedAt))
		}
	}
	if !waiting && !failed {
		p.WaitingPod, p.Well = w, true
		f.addPod(p)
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
		if end := failure(c); end != nil && !c.Ready && !w.Terminating {
			how := fmt.Sprintf("%s, exit code %d %s", end.Reason, end.ExitCode, end.Message)
			f.emit(Says(&w, "Terminated", strings.TrimSpace(how)))
		}
	}
	p.WaitingPod, p.Failed = w, failed
	f.addPod(p)
	return true
}

// failure returns how a container last failed, or nil. One that runs again counts only if it is in a loop:
// its last run was too short to reset the kubelet's back-off, and that has grown beyond its first steps.
func failure(c corev1.ContainerStatus) *corev1.ContainerStateTerminated {
	const reset, grown = 600, 75
	end := cmp.Or(c.State.Terminated, c.LastTerminationState.Terminated)
	if end == nil || end.ExitCode == 0 && end.Reason != "Error" {
		return nil
	}
	if run := c.State.Running; run != nil && !run.StartedAt.IsZero() && !end.StartedAt.IsZero() {
		if unix(end.FinishedAt)-unix(end.StartedAt) > reset || unix(run.StartedAt)-unix(end.FinishedAt) < grown {
			return nil
		}
	}
	return end
}

func unix(t metav1.Time) float64 {
	if t.IsZero() {
		return 0
	}
	return Seconds(t.Time)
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
