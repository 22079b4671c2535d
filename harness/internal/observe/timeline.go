package observe

import (
	"cmp"
	"slices"
	"sort"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/podstall/podstall/harness/podstate"
	"github.com/podstall/podstall/harness/results"
	"github.com/podstall/podstall/internal/quantity"
)

// A Ref identifies a pod.
type Ref struct {
	Namespace, Name string
	UID             types.UID
	// Owner names the pod's controller, if it has one.
	Owner string
}

// A timeline holds the moments at which one pod was first seen in each state.
// A zero time means that the pod has not been seen in that state.
type timeline struct {
	Ref
	batch, unit, node string
	// version is the last resource version that the watch delivered.
	version string
	// old marks a pod that was there before the watch, and so cannot be timed.
	old       bool
	hasClaims bool

	// spec is kept only where Pods.KeepSpecs asks for it.
	spec *corev1.PodSpec

	created, scheduled, sandboxReady, started, ready time.Time
	initStarted, initialized                         time.Time
	failed, terminating, deleted                     time.Time
	gates                                            []gate
	arrivals                                         []arrival
	lag                                              *lag

	succeeded, finished, readyNow bool
	flips, regained, restarts     []time.Time
	// readySince is the pod's own time for the last change of its Ready condition.
	readySince time.Time
	// flipsMissed and restartsMissed are when the watch may first have missed one.
	flipsMissed, restartsMissed time.Time
	hazards                     []hazard
	// unknown is Programs.Unknown of the pod's batch.
	unknown time.Duration
	// runtimeDelay is from creation to start by the cluster's own timestamps.
	runtimeDelay    *time.Duration
	reason, message string
}

// An arrival holds what is needed to tell how late an update may have been.
type arrival struct {
	// at and since are the update's, and stamp is what lag.add returned for it.
	at, since, stamp time.Time
}

type gate struct {
	condition corev1.PodConditionType
	opened    time.Time
}

func newTimeline(pod *corev1.Pod, now time.Time, lag *lag) *timeline {
	t := &timeline{Ref: Ref{Namespace: pod.Namespace, Name: pod.Name, UID: pod.UID}, created: now, lag: lag}
	if owner := metav1.GetControllerOfNoCopy(pod); owner != nil {
		t.Owner = owner.Name
	}
	isClaim := func(v corev1.Volume) bool { return v.PersistentVolumeClaim != nil || v.Ephemeral != nil }
	t.hasClaims = slices.ContainsFunc(pod.Spec.Volumes, isClaim)
	for _, g := range pod.Spec.ReadinessGates {
		t.gates = append(t.gates, gate{condition: g.ConditionType})
	}
	return t
}

// apply records an update, and reports whether it set any time.
func (t *timeline) apply(n update) (timed bool) {
	pod, gone, now := n.pod, n.gone, n.at
	mark := func(moment *time.Time, reached bool) {
		if reached && moment.IsZero() {
			*moment, timed = now, true
		}
	}
	// The reply to a create can overtake an event that was received before it.
	if now.Before(t.created) {
		t.created = now
	}
	mark(&t.terminating, gone || pod.DeletionTimestamp != nil)
	mark(&t.deleted, gone)
	t.finished = podstate.Finished(pod)
	if !t.terminating.IsZero() {
		// A container that is told to stop also exits with 0. The pod is then not ready, but
		// a Job that has not counted it yet counts it as completed.
		uncounted := slices.Contains(pod.Finalizers, batchv1.JobTrackingFinalizer)
		t.succeeded = t.succeeded || pod.Status.Phase == corev1.PodSucceeded && uncounted
		return timed
	}

	t.node = pod.Spec.NodeName
	t.succeeded = pod.Status.Phase == corev1.PodSucceeded
	// A short job can finish between two status reports, and never show as ready.
	ready := t.succeeded || podstate.Holds(pod, corev1.PodReady)
	startedAt, started := podstate.Started(pod)
	if started && t.started.IsZero() && !startedAt.IsZero() {
		t.runtimeDelay = new(max(0, startedAt.Sub(pod.CreationTimestamp.Time)))
	}
	mark(&t.scheduled, t.node != "")
	mark(&t.sandboxReady, t.started.IsZero() && podstate.Holds(pod, corev1.PodReadyToStartContainers))
	if inits := pod.Status.InitContainerStatuses; len(inits) > 0 {
		_, ran := podstate.FirstStart(inits[0])
		mark(&t.initStarted, ran)
		mark(&t.initialized, ran && podstate.Holds(pod, corev1.PodInitialized))
	}
	mark(&t.started, started || ready)
	for i := range t.gates {
		mark(&t.gates[i].opened, podstate.Holds(pod, t.gates[i].condition))
	}
	mark(&t.ready, ready)
	mark(&t.failed, pod.Status.Phase == corev1.PodFailed)
	if !ready {
		t.reason, t.message = podstate.UnreadyReason(pod)
	}
	// A pod that completes does not flip. A kubelet may report that in the condition first, and
	// change the phase only after it has stopped the sandbox.
	condition := podstate.Condition(pod, corev1.PodReady)
	ready = ready || t.readyNow && condition.Reason == "PodCompleted"
	if t.readyNow && !ready {
		t.flips = append(t.flips, now)
	}
	if ready && !t.readyNow && len(t.flips) > 0 {
		t.regained = append(t.regained, now)
	}
	t.readyNow, t.readySince = ready, condition.LastTransitionTime.Time
	restarts := 0
	for _, c := range podstate.Containers(pod) {
		restarts += int(c.RestartCount)
	}
	for range restarts - len(t.restarts) {
		t.restarts = append(t.restarts, now)
	}
	return timed
}

// changes counts the pod's flips, recoveries and restarts.
func (t *timeline) changes() int { return len(t.flips) + len(t.regained) + len(t.restarts) }

// skipTo records that the pod changed in unknown ways before the state in n.
func (t *timeline) skipTo(n update) {
	if t.over(n.at) {
		return
	}
	from := cmp.Or(n.since, t.created)
	t.flipsMissed = cmp.Or(t.flipsMissed, from)
	if n.gone || n.pod.DeletionTimestamp != nil {
		// Otherwise the pod's status still has the count.
		t.restartsMissed = from
		return
	}
	now := podstate.Condition(n.pod, corev1.PodReady)
	if t.readyNow && now.Status == corev1.ConditionTrue && now.LastTransitionTime.After(t.readySince) {
		t.flips, t.regained = append(t.flips, n.at), append(t.regained, n.at)
	}
}

// earliest returns the earliest time at which a change that was seen at moment can have happened.
func (t *timeline) earliest(moment time.Time) time.Time {
	for _, a := range t.arrivals {
		if a.at.Equal(moment) {
			return cmp.Or(a.since, t.lag.earliest(a.stamp, a.at), moment)
		}
	}
	return moment
}

// missedAny reports whether the watch may have missed a change before end. It may have lost
// events from the time missed on, or delivered one of the moments only after end.
func (t *timeline) missedAny(moments []time.Time, missed, end time.Time) bool {
	late := func(moment time.Time) bool { return moment.After(end) && !t.earliest(moment).After(end) }
	return reachedBy(end, missed) || slices.ContainsFunc(moments, late)
}

// lostReady returns when the pod turned unready, if at end it still was and was
// neither completed nor being deleted.
func (t *timeline) lostReady(end time.Time) time.Time {
	if reachedBy(end, t.terminating) || countUntil(end, t.flips) == countUntil(end, t.regained) {
		return time.Time{}
	}
	return lastUntil(end, t.flips)
}

// ranges returns the durations that are uncertain because their start or end was delivered late.
func (t *timeline) ranges(due, end time.Time) map[string]results.Range {
	if !slices.ContainsFunc(t.arrivals, func(a arrival) bool { return t.earliest(a.at).Before(a.at) }) {
		return nil
	}
	ranges := map[string]results.Range{}
	for name, span := range map[quantity.Name][2]time.Time{
		quantity.Admitted: {due, t.created}, quantity.Started: {t.created, t.started},
		quantity.Ready: {t.created, t.ready}, quantity.Deleted: {t.terminating, t.deleted},
	} {
		from, to := span[0], span[1]
		low, high := max(0, t.earliest(to).Sub(from)), to.Sub(t.earliest(from))
		// An update that arrived after the end counts if it may have happened before the end.
		if !from.IsZero() && !to.IsZero() && !t.earliest(to).After(end) && low < high {
			ranges[string(name)] = results.Range{Low: low.Seconds(), High: high.Seconds()}
		}
	}
	return ranges
}

// live reports whether the pod exists and has not finished.
func (t *timeline) live() bool { return t.deleted.IsZero() && !t.finished }

// waiting reports whether the trial has more to learn about the pod.
func (t *timeline) waiting() bool {
	mayRecover := !t.readyNow && !t.finished
	return t.deleted.IsZero() && (t.ready.IsZero() || mayRecover || !t.terminating.IsZero())
}

// left returns when the pod failed or began to terminate, so that its controller had to replace it.
func (t *timeline) left() time.Time {
	if t.succeeded {
		return time.Time{}
	}
	return cmp.Or(t.failed, t.terminating)
}

// result cuts the timeline off at end. due is zero for a pod that nobody asked for.
func (t *timeline) result(start, due, end, disturbed time.Time, unfinished results.Outcome) results.Pod {
	since := func(moment time.Time) *float64 {
		if !reachedBy(end, moment) {
			return nil
		}
		return new(moment.Sub(t.created).Seconds())
	}
	pod := results.Pod{
		Name: t.Name, Namespace: t.Namespace, UID: string(t.UID), Batch: t.batch, Node: t.node,
		Created:   t.created.Sub(start).Seconds(),
		Scheduled: since(t.scheduled), SandboxReady: since(t.sandboxReady),
		InitStarted: since(t.initStarted), Initialized: since(t.initialized),
		Started: since(t.started), Ready: since(t.ready), LostReady: since(t.lostReady(end)),
		Terminating: since(t.terminating), Deleted: since(t.deleted),
		ReadyFlips: new(countUntil(end, t.flips)), Restarts: new(countUntil(end, t.restarts)),
		ObservedFor: *cmp.Or(since(t.deleted), since(end)), Ranges: t.ranges(due, end), Outcome: unfinished,
	}
	pod.MoreFlips, pod.MoreRestarts = t.mayRise(end, disturbed)
	pod.MoreFlips = pod.MoreFlips || t.missedAny(t.flips, t.flipsMissed, end)
	pod.MoreRestarts = pod.MoreRestarts || t.missedAny(t.restarts, t.restartsMissed, end)
	if !due.IsZero() {
		pod.Due = new(min(due.Sub(start).Seconds(), pod.Created))
	}
	if pod.Started != nil && t.runtimeDelay != nil {
		// Rounding to seconds must not put the start after the update that reported it.
		pod.RuntimeStarted = new(min(t.runtimeDelay.Seconds(), *pod.Started))
	}
	for _, g := range t.gates {
		pod.Gates = append(pod.Gates, results.Gate{Type: string(g.condition), Opened: since(g.opened)})
	}
	if pod.Ready != nil {
		pod.Outcome = results.OutcomeReady
	} else if pod.Terminating != nil {
		pod.Outcome = results.OutcomeDeleted
	}
	if !pod.Healthy() {
		pod.Reason, pod.Message = t.reason, t.message
	}
	return pod
}

// lastUntil returns the last of the moments that is not after end, or zero.
func lastUntil(end time.Time, moments []time.Time) time.Time {
	if n := countUntil(end, moments); n > 0 {
		return moments[n-1]
	}
	return time.Time{}
}

// countUntil counts the moments, which are in order, that are not after end.
func countUntil(end time.Time, moments []time.Time) int {
	return sort.Search(len(moments), func(i int) bool { return moments[i].After(end) })
}

// reachedBy reports whether a moment had come by end. It is false for the zero time.
func reachedBy(end, moment time.Time) bool { return !moment.IsZero() && !moment.After(end) }
