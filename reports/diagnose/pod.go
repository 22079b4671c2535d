package diagnose

import (
	"cmp"
	"slices"
	"strings"

	"github.com/podstall/podstall/harness/results"
	"github.com/podstall/podstall/reports/diagnose/internal/rule"
	"github.com/podstall/podstall/reports/diagnose/phase"
	"github.com/podstall/podstall/reports/diagnose/read"
)

// A pod is one that waited or that something is said of. Other objects that have events get one too.
type pod struct {
	results.WaitingPod
	progress
	// Stuck is set when it still waited where the evidence ends. Age is then a lower
	// bound of its wait, or zero if none is known.
	Stuck bool
	// stated is set when its state is known, and well when that shows it ready or done.
	stated, well bool
	// probing is set when its state shows a probe that has not passed.
	probing bool
	// overdue is set when a trial gave up on it.
	overdue bool
	uid     string
	// timed is set when the parts of its wait are known: to exist, for a node, from
	// then until its containers ran, and from then until it was ready.
	timed                                     bool
	forAdmission, forNode, forStart, forReady float64
	// inOutage is the part of forStart for which a step had taken a component away.
	inOutage float64
	// spans split its wait further, in a trial.
	spans []phase.Span
	// placed is when it got its node, in seconds from the launch.
	placed float64
	// line quotes what was pasted of it.
	line string
	// unsteady is set when it restarted, or turned unready again, and failing when it has an error that goes on.
	unsteady, failing bool
	// lostNode is set when the node controller marked it unready, because its node was.
	lostNode bool
}

func (p *pod) ref() read.Ref { return read.Ref{Namespace: p.Namespace, Name: p.Name} }

// Wait is the whole of its wait.
func (p *pod) Wait() float64 {
	if p.Terminating {
		return p.Age
	}
	return cmp.Or(p.forAdmission+p.forNode+p.forStart+p.forReady, p.Age)
}

func (p *pod) waited() bool { return p.Stuck || p.Wait() > 0 }

// named reports whether it is a pod, and its name is known.
func (p *pod) named() bool { return p.ref().IsPod() }

// ownStart is the time of its start, less any declared outage.
func (p *pod) ownStart() float64 { return max(p.forStart-p.inOutage, 0) }

// Quote is its row, or what its status says.
func (p *pod) Quote() string {
	if p.line == "" && p.Reason != "" {
		return read.Says(&p.WaitingPod, p.Reason, p.Message).Row
	}
	return p.line
}

// LongestPhase is empty unless the pod's phases are known.
func (p *pod) LongestPhase() phase.Span {
	if longest, seconds := phase.Longest(p.spans); longest != phase.Unattributed {
		return phase.Span{Phase: longest, To: seconds}
	}
	return phase.Span{}
}

// hasNode is true unless the pod's state shows that it has none.
func (p *pod) hasNode() bool {
	return p.Node != "" || p.Reason != "Pending" && p.Reason != "Unschedulable" && p.Reason != "SchedulingGated"
}

// longestFirst returns the pods that waited.
func longestFirst(pods []*pod) []*pod {
	waiting := where(pods, (*pod).waited)
	slices.SortFunc(waiting, func(a, b *pod) int {
		if longer := cmp.Compare(b.Wait(), a.Wait()); longer != 0 {
			return longer
		}
		return cmp.Or(strings.Compare(a.Name, b.Name), strings.Compare(a.Namespace, b.Namespace))
	})
	return waiting
}

// starting returns the pods whose start a node delayed, or with no name those of any node.
func (f *facts) starting(node string) []*pod {
	pods := f.onNode[node]
	if node == "" {
		pods = f.waiting
	}
	return where(pods, func(p *pod) bool {
		return p.ownStart() >= slowAfter || !p.timed && p.stuckIn(toStart) && p.hasNode()
	})
}

func slowest(pods []*pod) *pod {
	return slices.MaxFunc(pods, func(a, b *pod) int { return cmp.Compare(a.ownStart(), b.ownStart()) })
}

// longestStart is zero if no start was timed.
func longestStart(pods []*pod) float64 {
	if len(pods) == 0 {
		return 0
	}
	return slowest(pods).ownStart()
}

// A half is the wait until a pod's containers run, or the wait from then on: for
// readiness, or for its removal. Different components own the two.
type half int

const (
	toStart half = iota
	afterStart
)

func halfOf(s rule.Stage) half {
	if s >= rule.Readiness {
		return afterStart
	}
	return toStart
}

// stuckIn reports whether the pod was in a half when the evidence ended.
func (p *pod) stuckIn(h half) bool {
	// A record with no status beside it is all that was pasted of a pod.
	started := p.Running || p.Terminating || p.Progress != nil && p.Reason == "" && p.forNode+p.forStart == 0
	return p.Stuck && started == (h == afterStart)
}

// waitIn is the part of the wait that lies in a half, as far as that is known.
func (p *pod) waitIn(h half) float64 {
	switch {
	case p.Terminating && h == afterStart:
		return p.Age
	case p.timed:
		return [...]float64{p.forAdmission + p.forNode + p.forStart, p.forReady}[h]
	case p.stuckIn(h):
		return p.Age
	}
	return 0
}

// waitAt is the most of its wait that can lie in a stage.
func (p *pod) waitAt(s rule.Stage) float64 {
	if !p.timed {
		return p.waitIn(halfOf(s))
	}
	within := func(phases ...phase.Phase) float64 {
		if p.spans == nil {
			return p.forStart
		}
		return min(phase.Time(p.spans, append(phases, phase.Unattributed)...), p.forStart)
	}
	switch s {
	case rule.Admission:
		return p.forAdmission
	case rule.Scheduling:
		return p.forNode
	case rule.Attach, rule.Volumes:
		return within(phase.Attach, phase.Volumes)
	case rule.Sandbox:
		// A kubelet that knows the runtime to be broken does not ask it for anything.
		return within(phase.Volumes, phase.Sandbox)
	case rule.Pull:
		return within(phase.PullQueue, phase.Pull, phase.Containers)
	case rule.Containers, rule.Readiness:
		// A container that keeps failing may never have been seen to run.
		return within(phase.Init, phase.Containers) + p.forReady
	case rule.Termination:
		if !p.Terminating {
			return 0
		}
	}
	return p.Wait()
}

// findPod returns the pod of a name, or nil. A missing namespace fits any.
func (f *facts) findPod(ref read.Ref) (fits *pod) {
	for _, p := range f.pods[ref.Name] {
		if p.Namespace == ref.Namespace {
			return p
		} else if fits == nil && agree(p.Namespace, ref.Namespace) {
			fits = p
		}
	}
	return fits
}

func (f *facts) pod(ref read.Ref) *pod {
	p := f.findPod(ref)
	if p == nil {
		p = &pod{WaitingPod: results.WaitingPod{Name: strings.Clone(ref.Name)}}
		f.addPod(p)
	}
	replace(&p.Namespace, ref.Namespace)
	return p
}

func (f *facts) addPod(p *pod) {
	f.pods[p.Name], f.everyPod = append(f.pods[p.Name], p), append(f.everyPod, p)
}

// addWaiting takes what a pod says of itself, and keeps what other sources
// said where it is silent.
func (f *facts) addWaiting(w results.WaitingPod) *pod {
	p := f.pod(read.Ref{Namespace: w.Namespace, Name: w.Name})
	p.Stuck, p.stated = true, true
	p.Age = max(p.Age, w.Age)
	p.Running, p.Terminating = p.Running || w.Running, p.Terminating || w.Terminating
	replace(&p.Node, w.Node)
	replace(&p.Reason, w.Reason)
	replace(&p.Message, read.Shorten(w.Message, maxText))
	if w.Gates != nil {
		p.Gates = w.Gates
	}
	if w.Finalizers != nil || w.Progress != nil {
		p.Finalizers, p.Progress = w.Finalizers, w.Progress
	}
	return p
}

// addStatuses takes the last status of each stuck pod as a message.
func (f *facts) addStatuses() {
	for _, p := range f.everyPod {
		if p.Stuck && !p.Terminating && p.Reason != "" {
			f.addMessage(new(read.Says(&p.WaitingPod, p.Reason, p.Message)))
		}
	}
}
