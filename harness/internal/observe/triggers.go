package observe

import (
	"cmp"
	"context"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/podstall/podstall/harness/podstate"
	"github.com/podstall/podstall/scenarios"
)

// noteEvents records the events, as steps and faults name them, that a pod's news shows.
func (l *ledger) noteEvents(n news) {
	_, started := containersStarted(n.pod)
	l.reach(scenarios.EventScheduled, "", n.pod.Spec.NodeName != "")
	l.reach(scenarios.EventStarted, "", started)
	l.reach(scenarios.EventReady, "", podstate.Holds(n.pod, corev1.PodReady))
	l.reach(scenarios.EventDeleting, "", n.gone || n.pod.DeletionTimestamp != nil)
	for _, c := range slices.Concat(n.pod.Status.InitContainerStatuses, n.pod.Status.ContainerStatuses) {
		_, began := firstBegan(c)
		exited := cmp.Or(c.State.Terminated, c.LastTerminationState.Terminated) != nil
		l.reach(scenarios.EventStarted, c.Name, began)
		l.reach(scenarios.EventReady, c.Name, c.Ready)
		l.reach(scenarios.EventExited, c.Name, exited)
		l.reach(scenarios.EventExited, "", exited)
	}
}

func (l *ledger) reach(kind scenarios.EventKind, container string, reached bool) {
	if reached {
		l.reached[scenarios.Event{Batch: l.Name, Event: kind, Container: container}] = true
	}
}

func (l *ledger) has(e scenarios.Event) bool {
	return l.reached[e] || e.Event == scenarios.EventAllReady && l.ready(time.Now())
}

// AwaitEvent returns once an event has come.
func (p *Pods) AwaitEvent(ctx context.Context, e scenarios.Event) error {
	return p.await(ctx, func() bool { return p.ledger(e.Batch).has(e) })
}

// Expects reports whether an event has come, or may still come by itself. A deletion
// does not: whatever would cause it keeps the trial open on its own account.
func (p *Pods) Expects(e scenarios.Event) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	l := p.ledger(e.Batch)
	alive := slices.ContainsFunc(l.pods, func(t *timeline) bool { return t.deleted.IsZero() && !t.finished })
	return l.has(e) || e.Event != scenarios.EventDeleting && (alive || len(l.missing(time.Now())) > 0)
}

// AwaitDisrupted returns once a pod has ended, or has been seen to restart or turn unready after since.
func (p *Pods) AwaitDisrupted(ctx context.Context, pod Ref, since time.Time) error {
	return p.await(ctx, func() bool {
		t, now := p.byUID[pod.UID], time.Now()
		return t.over(now) || latest(lastUntil(now, t.flips), lastUntil(now, t.restarts)).After(since)
	})
}

// Withdrawn records that a static pod's file was removed. That begins its deletion,
// of which its mirror pod shows nothing.
func (p *Pods) Withdrawn(uid types.UID) {
	p.mu.Lock()
	defer p.mu.Unlock()
	t := p.byUID[uid]
	t.terminating = cmp.Or(t.terminating, time.Now())
	p.ledger(t.batch).reach(scenarios.EventDeleting, "", true)
	close(p.changed)
	p.changed = make(chan struct{})
}
