package capture

import (
	"cmp"
	"math"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/podstall/podstall/internal/quantity"
	"github.com/podstall/podstall/scenarios"
)

// A progress says whether a pod has started its first container and passed its readiness
// gates. These are the waits that a scenario can repeat. The zero value means unknown.
type progress struct {
	// done is when the wait ended, unless the pod is still waiting.
	done    time.Time
	waiting bool
	// otherCause is a note on a wait that no scenario would repeat.
	otherCause string
}

// wait is how long the pod waited, or has waited so far. It is 0 if unknown.
func (p progress) wait(created, now time.Time, n *notes) time.Duration {
	switch {
	case p.otherCause != "":
		n.count(p.otherCause, 1)
	case p.waiting:
		return max(0, now.Sub(created))
	}
	return max(0, p.done.Sub(created))
}

func progressOf(pod *corev1.Pod) progress {
	status := &pod.Status
	var started []time.Time
	for _, c := range slices.Concat(status.InitContainerStatuses, status.ContainerStatuses) {
		switch state := c.State; {
		case c.RestartCount > 0:
			return progress{} // The time of the first start is gone.
		case state.Running != nil:
			started = append(started, state.Running.StartedAt.Time)
		case state.Terminated != nil:
			started = append(started, state.Terminated.StartedAt.Time)
		case state.Waiting != nil &&
			slices.Contains([]string{"ErrImagePull", "ImagePullBackOff", "InvalidImageName"}, state.Waiting.Reason):
			return progress{otherCause: "waits of pods whose image cannot be pulled"}
		}
	}
	started = slices.DeleteFunc(started, time.Time.IsZero)
	conditions := map[corev1.PodConditionType]corev1.PodCondition{}
	for _, c := range status.Conditions {
		conditions[c.Type] = c
	}
	gateShut := slices.ContainsFunc(pod.Spec.ReadinessGates, func(g corev1.PodReadinessGate) bool {
		return conditions[g.ConditionType].Status != corev1.ConditionTrue
	})

	switch ready := conditions[corev1.PodReady]; {
	case conditions[corev1.PodScheduled].Status == corev1.ConditionFalse:
		return progress{otherCause: "waits of pods that no node has room for"}
	case gateShut && status.Phase == corev1.PodRunning:
		return progress{waiting: true}
	case len(started) > 0:
		return progress{done: slices.MinFunc(started, time.Time.Compare)}
	case ready.Status == corev1.ConditionTrue:
		return progress{done: ready.LastTransitionTime.Time}
	}
	return progress{waiting: status.Phase == corev1.PodPending}
}

const (
	// A shorter wait is not a stall: the times have whole seconds, and come from two machines' clocks.
	shortestStall = 8 * time.Second
	// A pod that has waited this long is stuck, and longer trials add nothing.
	longestSymptom = 5 * time.Minute
	longestTimeout = 20 * time.Minute
)

// setSymptomOrGates gives a scenario the symptom that was seen or, if no pod was stuck, gates. It adds
// the time that probes and hooks need in a healthy start, which would otherwise look like a stall.
func setSymptomOrGates(s *scenarios.Scenario, batches []*batch) {
	var longest, delay, pulls time.Duration
	for _, b := range batches {
		delay = min(max(delay, b.shape.Delay), longestTimeout)
		pulls += time.Duration(cmp.Or(b.Image, &scenarios.Image{}).Size/(10*mebibyte)) * time.Second
		for _, p := range b.members {
			longest = max(longest, min(p.wait, longestTimeout))
		}
	}
	if longest >= shortestStall {
		// The symptom is somewhat shorter than the longest wait, so that a trial like the original still counts.
		threshold := min((longest * 3 / 4).Truncate(time.Second), longestSymptom)
		s.Symptom = &scenarios.Symptom{NotReadyAfter: scenarios.Duration(threshold + delay)}
		s.Timeout = scenarios.Duration(min((2*longest).Truncate(time.Minute)+time.Minute, longestTimeout) + delay)
		s.Trials = 3 // Stalls come at random, and one trial cannot show how often.
		return
	}
	// An absolute limit lets a run of one release pass or fail. It is several
	// times what a small, healthy machine needs.
	c := s.Counts()
	work := time.Duration(c.Pods)*3*time.Second + time.Duration(c.Mounts+c.Secrets+c.ConfigMaps)*time.Second/5
	limit := min(30*time.Second+work+pulls, longestTimeout).Round(10 * time.Second)
	amount := func(d time.Duration) scenarios.Amount { return scenarios.Amount(scenarios.Duration(d).String()) }
	// A probe's period makes ready times jump, so releases are compared by their start times.
	s.Gates = []scenarios.Gate{
		{Metric: quantity.Ready, MaxRatio: scenarios.Ratio(math.Inf(1)), Max: amount(limit + delay)},
		{Metric: quantity.Started, MaxRatio: 1.2, MinDelta: amount(2 * time.Second), Max: amount(limit + delay)},
	}
	s.Trials, s.MaxTrials, s.Timeout = 8, 16, scenarios.Duration(limit+delay+10*time.Second)
}
