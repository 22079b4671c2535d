// Package observe watches a trial: its pods, whose times are the measurement,
// and its events and nodes, which explain those times and show whether they can be trusted.
package observe

import (
	"cmp"
	"slices"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"

	"github.com/podstall/podstall/harness/results"
	"github.com/podstall/podstall/scenarios"
	"github.com/podstall/podstall/scenarios/manifests"
)

// Pods holds the timelines of a trial's pods. It is safe for concurrent use.
type Pods struct {
	// KeepSpecs, set before the watch begins, makes Live give the pods' specs.
	KeepSpecs bool
	// SlowWrites, set before the watch begins, says that a fault delays writes. A pod really
	// waits for such a write, so a late update is then not a sign of a stalled watch.
	SlowWrites bool
	// OnChange, set before the watch begins, is called for each change to a pod of a batch.
	OnChange func(Sighting)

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

// Created starts a pod's clock at the reply to its creation, unless the watch has already seen the pod.
func (p *Pods) Created(pod *corev1.Pod, now time.Time) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.timelineOf(pod, now)
}

// timelineOf finds or starts a pod's timeline. joined is set if this call added the pod to a batch.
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

// An update is a pod's state, and the time at which it arrived.
type update struct {
	pod  *corev1.Pod
	gone bool
	at   time.Time
	// since is the start of a break of the watch that may have delayed the update, or zero.
	since time.Time
	// listed is set if the state is from a list. All changes since the pod's last update are then lost.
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

// record applies an update, and reports whether it set a time of a pod in a batch.
func (p *Pods) record(n update) (timed bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	t, joined := p.timelineOf(n.pod, n.at)
	wasStarted, wasReady := !t.started.IsZero(), !t.ready.IsZero()
	first, changes := t.version == "", t.changes()
	isNew := n.gone || t.version != n.pod.ResourceVersion
	if n.listed && isNew {
		t.skipTo(n)
	}
	if isNew && t.batch != "" && p.OnChange != nil {
		p.OnChange(Sighting{Pod: n.pod, Batch: t.batch, At: n.at, Gone: n.gone, Gap: n.listed})
	}
	t.version = n.pod.ResourceVersion
	timed = t.apply(n) || joined
	counted := t.changes() != changes
	var stamp time.Time
	if !p.SlowWrites && !t.old {
		stamp = p.lag.add(n, first || counted || t.started.Equal(n.at) || t.ready.Equal(n.at))
	}
	if timed || counted {
		t.arrivals = append(t.arrivals, arrival{at: n.at, since: n.since, stamp: stamp})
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

// ignore marks pods that are older than the watch. It returns how many of them a batch selects.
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
	// Newest is when a pod was last created, turned unready or began to terminate.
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
			if t.live() {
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

// Withdrawn records that a static pod's file was removed. That begins the pod's deletion,
// which its mirror pod does not show.
func (p *Pods) Withdrawn(uid types.UID) {
	p.mu.Lock()
	defer p.mu.Unlock()
	t := p.byUID[uid]
	t.terminating = cmp.Or(t.terminating, time.Now())
	p.ledger(t.batch).reach(scenarios.EventDeleting, "", true)
	close(p.changed)
	p.changed = make(chan struct{})
}
