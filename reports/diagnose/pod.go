package diagnose

import (
	"cmp"
	"strings"

	"github.com/podstall/podstall/harness/results"
	"github.com/podstall/podstall/reports/diagnose/internal/rule"
	"github.com/podstall/podstall/reports/diagnose/phase"
	"github.com/podstall/podstall/reports/diagnose/read"
)

// A pod is one that waited or that something is said of. Events give other
// objects a story too.
type pod struct {
	results.WaitingPod
	story
	// stuck is set when it still waited where the evidence ends. Age is then its
	// wait, or zero if that is not known.
	stuck bool
	// overdue is set when a trial gave up on it.
	overdue bool
	uid     string
	// These split a timed wait: to exist, for a node, from then until its
	// containers ran, and from then until it was ready.
	forAdmission, forNode, forStart, forReady float64
	// spans split it further, in a trial.
	spans []phase.Span
	// placed is when it got its node, in seconds from the launch.
	placed float64
	// line quotes what was pasted of it.
	line string
	// explained holds, for each half of its wait, whether a finding accounts for
	// all of it. accounted is how much of forStart findings account for.
	explained [2]bool
	accounted float64
	// accountedEarly is the same for the wait before that, and inOutage the part for
	// which a step had taken a component away.
	accountedEarly, inOutage float64
	// unsteady is set when it restarted, or turned unready again.
	unsteady bool
}

func (p *pod) ref() read.Ref { return read.Ref{Namespace: p.Namespace, Name: p.Name} }

func (p *pod) wait() float64 {
	if p.Terminating {
		return p.Age
	}
	return cmp.Or(p.forAdmission+p.forNode+p.forStart+p.forReady, p.Age)
}

// owed is the part of its start that no finding accounts for.
func (p *pod) owed() float64 { return max(p.forStart-p.accounted, 0) }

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
	return p.stuck && started == (h == afterStart)
}

// waitIn is the part of the wait that lies in a half, as far as that is known.
func (p *pod) waitIn(h half) float64 {
	switch {
	case p.Terminating && h == afterStart:
		return p.Age
	case p.forAdmission+p.forNode+p.forStart+p.forReady > 0:
		return [...]float64{p.forAdmission + p.forNode + p.forStart, p.forReady}[h]
	case p.stuckIn(h):
		return p.Age
	}
	return 0
}

// waitAt is the most of a timed wait that can lie in a stage.
func (p *pod) waitAt(s rule.Stage) float64 {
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
	return p.wait()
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
	p.stuck = true
	p.Age = max(p.Age, w.Age)
	p.Running, p.Terminating = p.Running || w.Running, p.Terminating || w.Terminating
	replace(&p.Node, w.Node)
	replace(&p.Reason, w.Reason)
	replace(&p.Message, read.Shorten(w.Message, maxText))
	if w.Gates != nil {
		p.Gates = w.Gates
	}
	if w.Finalizers != nil {
		p.Finalizers = w.Finalizers
	}
	if w.Progress != nil {
		p.Progress = w.Progress
	}
	return p
}

// addStatuses takes the last word of each stuck pod as a message.
func (f *facts) addStatuses() {
	for _, p := range f.everyPod {
		if p.stuck && !p.Terminating && p.Reason != "" {
			f.addMessage(new(read.Says(&p.WaitingPod, p.Reason, p.Message)))
		}
	}
}
