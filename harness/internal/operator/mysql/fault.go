package mysql

import (
	"slices"
	"sync"
	"sync/atomic"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/podstall/podstall/harness/podstate"
	"github.com/podstall/podstall/scenarios"
)

// A fault only decides which call goes wrong. The consequences follow from the handlers' own logic.
type fault struct {
	spec   scenarios.Fault
	groups *groups
	launch atomic.Pointer[time.Time]
	// applied is set once the fault has applied to a pod.
	applied atomic.Bool

	mu     sync.Mutex
	struck map[database]bool
}

func newFault(spec scenarios.Fault, g *groups) *fault {
	return &fault{spec: spec, groups: g, struck: map[database]bool{}}
}

// armed reports whether the fault would apply to the next pod of its ordinal.
func (f *fault) armed(db database) bool {
	launch := f.launch.Load()
	if launch == nil || time.Since(*launch) < f.spec.After.Std() || !f.spec.Covers(db.Name) {
		return false
	}
	_, joined := f.groups.firstMember(db, f.spec.Pod)
	return joined || !f.spec.Recreated
}

// strikes reports whether a pod has a lasting fault.
func (f *fault) strikes(kind scenarios.FaultKind, pod *corev1.Pod) bool {
	db := databaseOf(pod)
	if kind != f.spec.Kind || ordinal(pod) != f.spec.Pod || !f.armed(db) {
		return false
	}
	first, _ := f.groups.firstMember(db, f.spec.Pod)
	if f.spec.Recreated && pod.UID == first {
		return false
	}
	f.applied.Store(true)
	return true
}

// strikesOnce is strikes for a fault that happens only once in each database.
func (f *fault) strikesOnce(kind scenarios.FaultKind, pod *corev1.Pod) bool {
	return f.strikes(kind, pod) && f.firstTime(databaseOf(pod))
}

// mutes silences a namespace's watch once, at the event which says that the pod may join.
func (f *fault) mutes(pod *corev1.Pod) bool {
	return managed(pod) && podstate.Holds(pod, scenarios.GateConfigured) && f.strikes(scenarios.FaultMuteWatch, pod) &&
		f.firstTime(database{Namespace: pod.Namespace})
}

// firstTime reports whether this is its first call for a database.
func (f *fault) firstTime(db database) bool {
	f.mu.Lock()
	defer f.mu.Unlock()
	fresh := !f.struck[db]
	f.struck[db] = true
	return fresh
}

// delays reports whether a pod's sidecar must wait so that the faulty pod wins
// the race for the lock. It reads only the pods, so that it also works
// beside an operator other than the mock.
func (f *fault) delays(pod *corev1.Pod, siblings []*corev1.Pod) bool {
	db, kind := databaseOf(pod), f.spec.Kind
	if !f.spec.First || kind == scenarios.FaultNone || kind == scenarios.FaultFailingDelete || !f.armed(db) {
		return false
	}
	if ordinal(pod) == f.spec.Pod {
		// A sibling needs the lock to leave, and would never be recreated.
		return slices.ContainsFunc(siblings, func(p *corev1.Pod) bool { return p.DeletionTimestamp != nil })
	}
	if ordinal(pod) == 0 && !f.groups.exists(db) {
		return false
	}
	return !slices.ContainsFunc(siblings, f.hadItsTurn)
}

func (f *fault) hadItsTurn(pod *corev1.Pod) bool {
	switch {
	case ordinal(pod) != f.spec.Pod || pod.DeletionTimestamp != nil:
		return false
	case f.spec.Kind == scenarios.FaultMuteWatch:
		return podstate.Holds(pod, scenarios.GateConfigured)
	default:
		// A join adds this finalizer once it has the lock.
		return slices.Contains(pod.Finalizers, membershipFinalizer)
	}
}
