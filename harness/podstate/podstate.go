// Package podstate reduces pods to evidence, whether they come from a cluster or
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
	} else if holds(pod, corev1.PodReady) || finished(pod) {
		return w, false
	}
	if !now.IsZero() {
		w.Age = max(now.Sub(since).Seconds(), 0)
	}
	for _, gate := range pod.Spec.ReadinessGates {
		if !holds(pod, gate.ConditionType) {
			w.Gates = append(w.Gates, string(gate.ConditionType))
		}
	}
	containers := pod.Status.ContainerStatuses
	idle := func(c corev1.ContainerStatus) bool { return c.State.Running == nil }
	w.Running = len(containers) > 0 && !slices.ContainsFunc(containers, idle)
	w.Reason, w.Message = lastWord(pod)
	return w, true
}

func finished(pod *corev1.Pod) bool {
	return pod.Status.Phase == corev1.PodSucceeded || pod.Status.Phase == corev1.PodFailed
}

func holds(pod *corev1.Pod, condition corev1.PodConditionType) bool {
	return slices.ContainsFunc(pod.Status.Conditions, func(c corev1.PodCondition) bool {
		return c.Type == condition && c.Status == corev1.ConditionTrue
	})
}

func lastWord(pod *corev1.Pod) (reason, message string) {
	for _, c := range pod.Status.Conditions {
		if c.Type == corev1.PodScheduled && c.Status == corev1.ConditionFalse {
			return c.Reason, c.Message
		}
	}
	for _, c := range slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses) {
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

// progress reads kopf's records. Its other annotations are passed over, as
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
