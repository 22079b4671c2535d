package observe

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/podstall/podstall/harness/internal/retry"
	"github.com/podstall/podstall/harness/podstate"
	"github.com/podstall/podstall/harness/results"
	"github.com/podstall/podstall/scenarios"
)

// awaitPause keeps waiting goroutines from competing with the watch for the lock.
const awaitPause = 20 * time.Millisecond

// noteEvents records the events that an update shows, so that steps and faults can wait for them.
func (l *ledger) noteEvents(n update) {
	_, started := podstate.Started(n.pod)
	l.reach(scenarios.EventScheduled, "", n.pod.Spec.NodeName != "")
	l.reach(scenarios.EventStarted, "", started)
	l.reach(scenarios.EventReady, "", podstate.Holds(n.pod, corev1.PodReady))
	l.reach(scenarios.EventDeleting, "", n.gone || n.pod.DeletionTimestamp != nil)
	for _, c := range podstate.Containers(n.pod) {
		_, began := podstate.FirstStart(c)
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

// AwaitEvent returns once an event has happened.
func (p *Pods) AwaitEvent(ctx context.Context, e scenarios.Event) error {
	return p.await(ctx, func() bool { return p.ledger(e.Batch).has(e) })
}

// Expects reports whether an event has happened, or may still happen by itself. A deletion does
// not happen by itself, and the step or the churn that causes it keeps the trial open anyway.
func (p *Pods) Expects(e scenarios.Event) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	l := p.ledger(e.Batch)
	alive := slices.ContainsFunc(l.pods, (*timeline).live)
	return l.has(e) || e.Event != scenarios.EventDeleting && (alive || len(l.missing(time.Now())) > 0)
}

// AwaitDisrupted returns once a pod has ended, or has been seen to restart or turn unready after since.
func (p *Pods) AwaitDisrupted(ctx context.Context, pod Ref, since time.Time) error {
	return p.await(ctx, func() bool {
		t, now := p.byUID[pod.UID], time.Now()
		return t.over(now) || latest(lastUntil(now, t.flips), lastUntil(now, t.restarts)).After(since)
	})
}

// AwaitBatch returns once all of a batch's pods are ready.
func (p *Pods) AwaitBatch(ctx context.Context, batch string) error {
	return p.AwaitEvent(ctx, scenarios.Event{Batch: batch, Event: scenarios.EventAllReady})
}

// AwaitStarted returns the pod of a batch that started after n others.
func (p *Pods) AwaitStarted(ctx context.Context, batch string, n int) (Ref, error) {
	return p.awaitNth(ctx, n, func() []*timeline { return p.ledger(batch).started })
}

// AwaitReady returns the pod of a unit that became ready after n others.
func (p *Pods) AwaitReady(ctx context.Context, unit string, n int) (Ref, error) {
	return p.awaitNth(ctx, n, func() []*timeline { return p.readyByUnit[unit] })
}

// AwaitReadyAgain returns once a pod is ready now, or has ended.
func (p *Pods) AwaitReadyAgain(ctx context.Context, pod Ref) error {
	return p.await(ctx, func() bool { t := p.byUID[pod.UID]; return t.readyNow || t.over(time.Now()) })
}

// AwaitScheduler returns once the scheduler has placed each of the pods, or has said why it cannot.
// It skips pods with claims, because the scheduler reports nothing while it waits for those.
func (p *Pods) AwaitScheduler(ctx context.Context, pods []results.Pod) error {
	limited, cancel := context.WithTimeout(ctx, retry.Limit)
	defer cancel()
	for _, pod := range pods {
		err := p.await(limited, func() bool {
			t := p.byUID[types.UID(pod.UID)]
			return t == nil || t.hasClaims || t.node != "" || t.reason != "" || !t.terminating.IsZero()
		})
		if err != nil && ctx.Err() == nil {
			return fmt.Errorf("no scheduler has looked at pod %s, even %s after the trial", pod.Name, retry.Limit)
		}
	}
	return ctx.Err()
}

// AwaitTerminating returns once a pod's deletion has begun.
func (p *Pods) AwaitTerminating(ctx context.Context, uid types.UID) error {
	return p.await(ctx, func() bool { return !p.byUID[uid].terminating.IsZero() })
}

// AwaitGone returns once a pod has been deleted.
func (p *Pods) AwaitGone(ctx context.Context, pod Ref) error {
	return p.await(ctx, func() bool { return !p.byUID[pod.UID].deleted.IsZero() })
}

func (p *Pods) awaitNth(ctx context.Context, n int, list func() []*timeline) (ref Ref, err error) {
	err = p.await(ctx, func() bool {
		if len(list()) <= n {
			return false
		}
		ref = list()[n].Ref
		return true
	})
	return ref, err
}

// await returns once done is true. It calls done with the lock held.
func (p *Pods) await(ctx context.Context, done func() bool) error {
	for {
		p.mu.Lock()
		ok, changed, checked := done(), p.changed, time.Now()
		p.mu.Unlock()
		if ok {
			return nil
		}
		select {
		case <-changed:
		case <-ctx.Done():
		}
		if err := retry.Sleep(ctx, awaitPause-time.Since(checked)); err != nil {
			return err
		}
	}
}
