package observe

import (
	"time"

	corev1 "k8s.io/api/core/v1"
)

// stampStep is the resolution of the API server's timestamps.
const stampStep = time.Second

// A lag notices a watch that stalls and recovers without closing. The API server
// stamps each write in the pod's managed fields. Its clock need not agree with
// ours, so each event's delay is held against that of the promptest.
type lag struct {
	measured  bool
	promptest time.Duration
	// stamp is that of the last stamped write whose news came, at arrived.
	stamp, arrived time.Time
}

// add takes in news, and returns the stamp of a write that was no later than
// it, or zero. wrote says that the news is of the pod's last stamped write: some
// writes, such as a binding or a deletion, leave the stamp of an earlier one.
func (l *lag) add(n news, wrote bool) time.Time {
	stamp := lastWrite(n.pod)
	if delay := n.at.Sub(stamp); !stamp.IsZero() && (!l.measured || delay < l.promptest) {
		l.measured, l.promptest = true, delay
	}
	switch {
	case wrote:
		l.stamp, l.arrived = stamp, n.at
	case n.at.Sub(l.arrived) > tolerance:
		// Only news that comes on the heels of other news can have queued behind it.
		return time.Time{}
	}
	return latest(l.stamp, stamp)
}

// earliest returns the soonest that a write can have been made, given its stamp
// and when its news came. It is zero if the stamps are too coarse to show a delay.
func (l *lag) earliest(stamp, arrived time.Time) time.Time {
	if stamp.IsZero() || arrived.Sub(stamp)-l.promptest <= 2*stampStep {
		return time.Time{}
	}
	return arrived.Add(l.promptest - arrived.Sub(stamp) - stampStep)
}

func lastWrite(pod *corev1.Pod) (last time.Time) {
	for _, entry := range pod.ManagedFields {
		if entry.Time != nil && entry.Time.After(last) {
			last = entry.Time.Time
		}
	}
	return last
}
