// Package podstate says what a pod's status means, whether the pod comes from a cluster or
// from pasted YAML.
package podstate

import (
	"encoding/json"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/podstall/podstall/harness/results"
)

// Waiting describes a pod, and reports whether it is unready or being deleted.
// With a zero now, the age is left out.
func Waiting(pod *corev1.Pod, now time.Time) (results.WaitingPod, bool) {
	w := results.WaitingPod{
		Namespace: pod.Namespace, Name: pod.Name, Node: pod.Spec.NodeName,
		Terminating: pod.DeletionTimestamp != nil,
		Finalizers:  pod.Finalizers,
		Progress:    progress(pod.Annotations),
	}
	since := pod.CreationTimestamp.Time
	if w.Terminating {
		since = pod.DeletionTimestamp.Time
		if grace := pod.DeletionGracePeriodSeconds; grace != nil {
			since = since.Add(-time.Duration(*grace) * time.Second)
		}
	} else if Holds(pod, corev1.PodReady) || Finished(pod) {
		return w, false
	}
	if !now.IsZero() {
		w.Age = max(now.Sub(since).Seconds(), 0)
	}
	for _, gate := range pod.Spec.ReadinessGates {
		if !Holds(pod, gate.ConditionType) {
			w.Gates = append(w.Gates, string(gate.ConditionType))
		}
	}
	containers := pod.Status.ContainerStatuses
	idle := func(c corev1.ContainerStatus) bool { return c.State.Running == nil }
	w.Running = len(containers) > 0 && !slices.ContainsFunc(containers, idle)
	w.Reason, w.Message = waitsFor(pod)
	return w, true
}

// Finished reports whether a pod has succeeded or failed.
func Finished(pod *corev1.Pod) bool {
	return pod.Status.Phase == corev1.PodSucceeded || pod.Status.Phase == corev1.PodFailed
}

// Condition returns a pod's condition of a type, which is empty if it has none.
func Condition(pod *corev1.Pod, kind corev1.PodConditionType) corev1.PodCondition {
	for _, c := range pod.Status.Conditions {
		if c.Type == kind {
			return c
		}
	}
	return corev1.PodCondition{}
}

// Holds reports whether a condition of the pod is true.
func Holds(pod *corev1.Pod, kind corev1.PodConditionType) bool {
	return Condition(pod, kind).Status == corev1.ConditionTrue
}

// UnreadyReason returns the most specific reason that an unready pod's status gives.
func UnreadyReason(pod *corev1.Pod) (reason, message string) {
	if pod.Status.Reason != "" {
		return pod.Status.Reason, pod.Status.Message
	}
	for _, c := range Containers(pod) {
		if end := c.State.Terminated; end != nil && end.ExitCode != 0 {
			return end.Reason, end.Message
		}
	}
	if reason, message = waitsFor(pod); reason != "" {
		return reason, message
	}
	ready := Condition(pod, corev1.PodReady)
	return ready.Reason, ready.Message
}

// waitsFor says why a pod has no node, or else why one of its containers waits.
func waitsFor(pod *corev1.Pod) (reason, message string) {
	if c := Condition(pod, corev1.PodScheduled); c.Status == corev1.ConditionFalse {
		return c.Reason, c.Message
	}
	for _, c := range Containers(pod) {
		switch waiting := c.State.Waiting; {
		case waiting == nil:
		case waiting.Message != "":
			return waiting.Reason, waiting.Message
		case reason == "":
			reason = waiting.Reason
		}
	}
	return reason, ""
}

// progress reads kopf's records. Its other annotations are skipped, because
// last-handled-configuration repeats the pod's spec.
func progress(annotations map[string]string) map[string]results.HandlerProgress {
	var records map[string]results.HandlerProgress
	for key, value := range annotations {
		handler, ok := strings.CutPrefix(key, "kopf.zalando.org/")
		if !ok {
			continue
		}
		var record struct {
			results.HandlerProgress
			Success bool `json:"success"`
		}
		if json.Unmarshal([]byte(value), &record) != nil || record.Started == "" || record.Success {
			continue
		}
		if records == nil {
			records = map[string]results.HandlerProgress{}
		}
		records[handler] = record.HandlerProgress
	}
	return records
}

// Containers returns the statuses of a pod's init containers and containers.
func Containers(pod *corev1.Pod) []corev1.ContainerStatus {
	return slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses)
}

// Started reports whether every container runs or has run, and when the last of them started.
func Started(pod *corev1.Pod) (last time.Time, all bool) {
	statuses := pod.Status.ContainerStatuses
	for _, status := range statuses {
		at, ran := FirstStart(status)
		if !ran {
			return time.Time{}, false
		} else if at.After(last) {
			last = at
		}
	}
	return last, len(statuses) > 0 && len(statuses) >= len(pod.Spec.Containers)
}

// FirstStart reports whether a container runs or has run, and the earliest start that its status shows.
func FirstStart(status corev1.ContainerStatus) (time.Time, bool) {
	for _, state := range []corev1.ContainerState{status.LastTerminationState, status.State} {
		if state.Running != nil {
			return state.Running.StartedAt.Time, true
		}
		// A container that the runtime could not start has the start time 0.
		if end := state.Terminated; end != nil && end.StartedAt.Unix() > 0 &&
			end.Reason != "StartError" && end.Reason != "ContainerCannotRun" {
			return end.StartedAt.Time, true
		}
	}
	return time.Time{}, false
}
