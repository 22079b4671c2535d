// Package observe watches a trial: its pods, whose times are the measurement,
// and its events and nodes, which explain and qualify them.
package observe

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"

	"github.com/podstall/podstall/harness/internal/retry"
	"github.com/podstall/podstall/harness/results"
	"github.com/podstall/podstall/scenarios"
	"github.com/podstall/podstall/scenarios/manifests"
)

// awaitPause keeps those who wait from competing with the watch for the lock.
const awaitPause = 20 * time.Millisecond

// Pods holds the timelines of a trial's pods. It is safe for concurrent use.
type Pods struct {
	// KeepSpecs, set before the watch begins, makes Live give the pods' specs.
	KeepSpecs bool
	// SlowWrites, set before the watch begins, says that a fault delays writes.
	// A pod really waits for that, so late news is not taken for a stalled watch.
	SlowWrites bool
	// Witness, set before the watch begins, is told of each change to a pod of a batch.
	Witness func(Sighting)

	mu      sync.Mutex
	ledgers []*ledger
	// byUID also holds pods of no batch, as a label may yet be added to them.
	byUID map[types.UID]*timeline
	// readyByUnit lists each unit's pods in the order of their readiness.
	readyByUnit map[string][]*timeline
	// changed is closed, and replaced, at each change.
	changed chan struct{}
	lag     lag
	// disturbed is the latest time that was given to Disturb.
	disturbed time.Time
}

// NewPods returns empty timelines. A pod belongs to the first batch that selects it.
func NewPods(batches []Batch) *Pods {
	p := &Pods{byUID: map[types.UID]*timeline{}, readyByUnit: map[string][]*timeline{}, changed: make(chan struct{})}
	for _, b := range batches {
		p.ledgers = append(p.ledgers, &ledger{
			Batch: b, dueByUnit: map[string][]time.Time{}, reached: map[scenarios.Event]bool{},
		})
	}
	return p
}

func (p *Pods) ledger(batch string) *ledger {
	return p.ledgers[slices.IndexFunc(p.ledgers, func(l *ledger) bool { return l.Name == batch })]
}

// Expect records that n more of a unit's pods should appear at due. The pods of
// a selector have no unit.
func (p *Pods) Expect(batch, unit string, n int, due time.Time) {
	p.mu.Lock()
	defer p.mu.Unlock()
	l, dues := p.ledger(batch), slices.Repeat([]time.Time{due}, n)
	l.due, l.dueByUnit[unit] = append(l.due, dues...), append(l.dueByUnit[unit], dues...)
}

// Created starts a pod's clock at the reply to its creation, unless the watch
// was quicker.
func (p *Pods) Created(pod *corev1.Pod, now time.Time) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.timelineOf(pod, now)
}

// timelineOf finds or starts a pod's timeline, and reports whether it has only
// now joined a batch.
func (p *Pods) timelineOf(pod *corev1.Pod, now time.Time) (t *timeline, joined bool) {
	t, known := p.byUID[pod.UID]
	if !known {
		t = newTimeline(pod, now, &p.lag)
		p.byUID[pod.UID] = t
	}
	if t.batch != "" || t.old {
		return t, false
	}
	l := p.selecting(pod)
	if l == nil {
		return t, false
	}
	t.batch, t.unit = l.Name, pod.Labels[manifests.UnitLabel]
	t.hazards, t.unknown = l.Programs.hazards(&pod.Spec), l.Programs.Unknown
	if p.KeepSpecs {
		t.spec = &pod.Spec
	}
	l.pods = append(l.pods, t)
	return t, true
}

func (p *Pods) selecting(pod *corev1.Pod) *ledger {
	for _, l := range p.ledgers {
		inScope := len(l.Namespaces) == 0 || slices.Contains(l.Namespaces, pod.Namespace)
		if inScope && l.Selector.Matches(labels.Set(pod.Labels)) {
			return l
		}
	}
	return nil
}

// news is a pod's state, and when it came.
type news struct {
	pod  *corev1.Pod
	gone bool
	at   time.Time
	// since is set if a break of the watch, which began then, may have held the news up.
	since time.Time
	// listed is set if the news is from a list, and so all that was between it
	// and the pod's last news is lost.
	listed bool
}

// A Sighting is a pod of a batch, as the watch delivered it.
type Sighting struct {
	Pod   *corev1.Pod
	Batch string
	At    time.Time
	// Gap is set if earlier changes may have been lost. A pod that is also Gone has only its UID.
	Gone, Gap bool
}

// record takes in news, and reports whether a batch gained a time by it.
func (p *Pods) record(n news) (timed bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	t, joined := p.timelineOf(n.pod, n.at)
	wasStarted, wasReady := !t.started.IsZero(), !t.ready.IsZero()
	first, changes := t.version == "", t.changes()
	isNew := n.gone || t.version != n.pod.ResourceVersion
	if n.listed && isNew {
		t.skipTo(n)
	}
	if isNew && t.batch != "" && p.Witness != nil {
		p.Witness(Sighting{Pod: n.pod, Batch: t.batch, At: n.at, Gone: n.gone, Gap: n.listed})
	}
	t.version = n.pod.ResourceVersion
	timed = t.update(n) || joined
	counted := t.changes() != changes
	var stamp time.Time
	if !p.SlowWrites && !t.old {
		stamp = p.lag.add(n, first || counted || t.started.Equal(n.at) || t.ready.Equal(n.at))
	}
	if timed || counted {
		t.doubts = append(t.doubts, doubt{at: n.at, since: n.since, stamp: stamp})
	}
	close(p.changed)
	p.changed = make(chan struct{})
	if t.batch == "" {
		return false
	}
	l := p.ledger(t.batch)
	if l.noteEvents(n); !wasStarted && !t.started.IsZero() {
		l.started = append(l.started, t)
	}
	if !wasReady && !t.ready.IsZero() {
		p.readyByUnit[t.unit] = append(p.readyByUnit[t.unit], t)
	}
	return timed
}

// ignore sets aside pods that are older than the watch, and counts those that a
// batch would have selected.
func (p *Pods) ignore(pods []corev1.Pod) (selected int) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for i := range pods {
		p.byUID[pods[i].UID] = &timeline{old: true}
		if p.selecting(&pods[i]) != nil {
			selected++
		}
	}
	return selected
}

// A Summary counts pods at one moment.
type Summary struct {
	// Pods includes those that are still to come.
	Pods, Started, Ready int
	// Waiting counts those that are missing, unready or being deleted.
	Waiting int
	// Newest is when a pod last came, turned unready or began to go.
	Newest time.Time
}

// Summary counts the pods.
func (p *Pods) Summary() Summary {
	p.mu.Lock()
	defer p.mu.Unlock()
	s, now := Summary{}, time.Now()
	for _, l := range p.ledgers {
		missing := len(l.missing(now))
		s.Pods += len(l.pods) + missing
		s.Waiting += missing
		for _, t := range l.pods {
			lost := t.lostReady(now)
			if !t.started.IsZero() {
				s.Started++
			}
			if !t.ready.IsZero() && lost.IsZero() {
				s.Ready++
			}
			if t.waiting() {
				s.Waiting++
			}
			s.Newest = latest(s.Newest, t.created, t.terminating, lost)
		}
	}
	return s
}

// Results returns the timelines as they stood at end, for a launch at start.
// Pods that were still awaited then get the outcome unfinished.
func (p *Pods) Results(start, end time.Time, unfinished results.Outcome) []results.Pod {
	p.mu.Lock()
	defer p.mu.Unlock()
	var pods []results.Pod
	for _, l := range p.ledgers {
		pods = append(pods, l.results(start, end, p.disturbed, unfinished)...)
	}
	return pods
}

// A Live pod exists and has not finished, though its deletion may have begun.
type Live struct {
	Ref
	Batch, Node    string
	Created        time.Time
	Started, Ready bool
	// Spec is nil without Pods.KeepSpecs. It must not be changed.
	Spec *corev1.PodSpec
}

// Live returns the live pods, each batch's in order of creation.
func (p *Pods) Live() (pods []Live) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, l := range p.ledgers {
		for _, t := range l.pods {
			if t.deleted.IsZero() && !t.finished {
				pods = append(pods, Live{t.Ref, t.batch, t.node, t.created, !t.started.IsZero(), t.readyNow, t.spec})
			}
		}
	}
	return pods
}

// Appeared reports whether a pod came after the watch began, in a batch or not.
func (p *Pods) Appeared(uid types.UID) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	t, known := p.byUID[uid]
	return known && !t.old
}

// Hosts reports whether a node holds a pod that is still awaited.
func (p *Pods) Hosts(node string) bool {
	return p.some(func(t *timeline) bool { return t.node == node && t.waiting() })
}

// some reports whether a pod of any batch matches.
func (p *Pods) some(matches func(*timeline) bool) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	return slices.ContainsFunc(p.ledgers, func(l *ledger) bool { return slices.ContainsFunc(l.pods, matches) })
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

// AwaitReadyAgain returns once a pod is ready at present, or has ended.
func (p *Pods) AwaitReadyAgain(ctx context.Context, pod Ref) error {
	return p.await(ctx, func() bool { t := p.byUID[pod.UID]; return t.readyNow || t.over(time.Now()) })
}

// AwaitScheduler returns once the scheduler has placed each of the pods, or said
// why not. One that it has not even looked at says nothing of the nodes. It is
// silent while it waits for a pod's claims, so such a pod is passed over.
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

// AwaitTerminating returns once a pod is known to be on its way out.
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

// await returns once done, which is called with the lock held, is true.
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
