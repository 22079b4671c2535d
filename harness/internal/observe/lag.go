package observe

import (
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/watch"
)

// stampStep is the resolution of the API server's timestamps.
const stampStep = time.Second

// A lag notices a watch that stalls and recovers without closing. The API server
// stamps each write in the pod's managed fields. Its clock need not agree with
// ours, so each event's delay is held against that of the promptest.
type lag struct {
	stamps            map[types.UID]time.Time
	measured          bool
	promptest, latest time.Duration
}

// add takes in an event that arrived at now, and that may have set a time.
func (l *lag) add(kind watch.EventType, pod *corev1.Pod, now time.Time, timed bool) {
	if kind == watch.Deleted {
		delete(l.stamps, pod.UID)
		return
	}
	if l.stamps == nil {
		l.stamps = map[types.UID]time.Time{}
	}
	before, known := l.stamps[pod.UID]
	stamp := lastWrite(pod)
	l.stamps[pod.UID] = stamp
	// Some writes, such as a binding, leave the stamp of an earlier one.
	if !stamp.After(before) {
		return
	}
	// A new pod's event stands in for its binding, which follows at once.
	if kind != watch.Added && (!timed || !known) {
		return
	}
	delay := now.Sub(stamp)
	if !l.measured {
		l.measured, l.promptest, l.latest = true, delay, delay
	}
	l.promptest, l.latest = min(l.promptest, delay), max(l.latest, delay)
}

// bound is the most by which a time was held up, or 0 if the stamps are too
// coarse to show that any was.
func (l *lag) bound() time.Duration {
	spread := l.latest - l.promptest
	if spread <= 2*stampStep {
		return 0
	}
	return spread.Truncate(stampStep) + 2*stampStep
}

func lastWrite(pod *corev1.Pod) (last time.Time) {
	for _, entry := range pod.ManagedFields {
		if entry.Time != nil && entry.Time.After(last) {
			last = entry.Time.Time
		}
	}
	return last
}
