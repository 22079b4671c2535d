package capture

import (
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/podstall/podstall/scenarios"
)

// waitOf is how long a pod waited, or has waited so far, for what a scenario
// can show: its first container's start, and its gates. It is 0 if unknown.
func waitOf(w *workload, now time.Time, n *notes) time.Duration {
	created, status := w.meta.CreationTimestamp.Time, w.status
	var started []time.Time
	for _, c := range slices.Concat(status.InitContainerStatuses, status.ContainerStatuses) {
		switch state := c.State; {
		case c.RestartCount > 0:
			return 0 // The time of the first start is gone.
		case state.Running != nil:
			started = append(started, state.Running.StartedAt.Time)
		case state.Terminated != nil:
			started = append(started, state.Terminated.StartedAt.Time)
		case state.Waiting != nil && slices.Contains([]string{"ErrImagePull", "ImagePullBackOff", "InvalidImageName"}, state.Waiting.Reason):
			n.count("waits of pods whose image cannot be pulled", 1)
			return 0
		}
	}
	started = slices.DeleteFunc(started, time.Time.IsZero)
	conditions := map[corev1.PodConditionType]corev1.PodCondition{}
	for _, c := range status.Conditions {
		conditions[c.Type] = c
	}
	gateShut := slices.ContainsFunc(w.spec.ReadinessGates, func(g corev1.PodReadinessGate) bool {
		return conditions[g.ConditionType].Status != corev1.ConditionTrue
	})

	end := created
	switch ready := conditions[corev1.PodReady]; {
	case conditions[corev1.PodScheduled].Status == corev1.ConditionFalse:
		n.count("waits of pods that no node has room for", 1)
	case gateShut && status.Phase == corev1.PodRunning:
		end = now
	case len(started) > 0:
		end = slices.MinFunc(started, time.Time.Compare)
	case ready.Status == corev1.ConditionTrue:
		end = ready.LastTransitionTime.Time
	case status.Phase == corev1.PodPending:
		end = now
	}
	return max(0, end.Sub(created))
}

// latestTime is the earliest moment at which the input can have been saved.
func (in *Input) latestTime() time.Time {
	times := []time.Time{{}}
	for _, w := range in.workloads {
		times = append(times, w.meta.CreationTimestamp.Time)
		for _, c := range w.status.Conditions {
			times = append(times, c.LastTransitionTime.Time)
		}
	}
	return slices.MaxFunc(times, time.Time.Compare)
}

const (
	// A shorter wait is no stall, given whole seconds and two machines' clocks.
	shortestStall = 8 * time.Second
	// A pod that has waited this long is stuck, and longer trials add nothing.
	longestSymptom = 5 * time.Minute
	longestTimeout = 20 * time.Minute
)

// symptom asks for a wait somewhat short of the longest seen, so that a trial
// like the original still counts, and gives that one room to finish.
func symptom(pods []*pod, n *notes) (*scenarios.Symptom, scenarios.Duration) {
	var longest time.Duration
	for _, p := range pods {
		longest = max(longest, min(p.wait, longestTimeout))
	}
	threshold := min((longest * 3 / 4).Truncate(time.Second), longestSymptom)
	timeout := min((2*longest).Truncate(time.Minute)+time.Minute, longestTimeout)
	if longest < shortestStall {
		n.add("a symptom, as no slow start was seen: set symptom.notReadyAfter to the wait that you call the bug")
		threshold, timeout = time.Minute, longestSymptom
	}
	return &scenarios.Symptom{NotReadyAfter: scenarios.Duration(threshold)}, scenarios.Duration(timeout)
}
