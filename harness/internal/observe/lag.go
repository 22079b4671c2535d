package observe

import (
	"time"

	corev1 "k8s.io/api/core/v1"
)

// stampStep is the resolution of the API server's timestamps.
const stampStep = time.Second

// A lag detects a watch that stalls and recovers without closing. The API server stamps each
// write in the pod's managed fields. Its clock may differ from ours, so each update's delay is
// compared with the shortest delay seen.
type lag struct {
	measured bool
	shortest time.Duration
	// stamp is that of the last stamped write, and arrived is when its update arrived.
	stamp, arrived time.Time
}

// add records an update. It returns the stamp of a write that happened no later than the
// update, or zero. wrote says that the update is the pod's last stamped write. Some writes,
// such as a binding or a deletion, keep the stamp of an earlier write.
func (l *lag) add(n update, wrote bool) time.Time {
	stamp := lastWrite(n.pod)
	if delay := n.at.Sub(stamp); !stamp.IsZero() && (!l.measured || delay < l.shortest) {
		l.measured, l.shortest = true, delay
	}
	switch {
	case wrote:
		l.stamp, l.arrived = stamp, n.at
	case n.at.Sub(l.arrived) > tolerance:
		// An update can have queued behind another only if it arrives right after it.
		return time.Time{}
	}
	return latest(l.stamp, stamp)
}

// earliest returns the earliest time at which a write can have been made, given its stamp
// and when its update arrived. It is zero if the stamps are too coarse to show a delay.
func (l *lag) earliest(stamp, arrived time.Time) time.Time {
	if stamp.IsZero() || arrived.Sub(stamp)-l.shortest <= 2*stampStep {
		return time.Time{}
	}
	return arrived.Add(l.shortest - arrived.Sub(stamp) - stampStep)
}

func lastWrite(pod *corev1.Pod) (last time.Time) {
	for _, entry := range pod.ManagedFields {
		if entry.Time != nil && entry.Time.After(last) {
			last = entry.Time.Time
		}
	}
	return last
}
