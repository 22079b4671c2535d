package observe

import (
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/podstall/podstall/harness/podstate"
)

// completing reports whether all containers have succeeded. A kubelet may say so
// here first, and hold the phase back until it has stopped the sandbox.
func completing(pod *corev1.Pod) bool {
	return podstate.Condition(pod, corev1.PodReady).Reason == "PodCompleted"
}

// containersStarted reports whether every container runs or has run, and when
// the last of them began.
func containersStarted(pod *corev1.Pod) (last time.Time, all bool) {
	statuses := pod.Status.ContainerStatuses
	for _, status := range statuses {
		at, ran := firstBegan(status)
		if !ran {
			return time.Time{}, false
		}
		last = latest(last, at)
	}
	return last, len(statuses) > 0 && len(statuses) >= len(pod.Spec.Containers)
}

func firstBegan(status corev1.ContainerStatus) (time.Time, bool) {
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

func restarts(pod *corev1.Pod) (n int) {
	for _, status := range slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses) {
		n += int(status.RestartCount)
	}
	return n
}
