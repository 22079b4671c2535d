// Package phase splits each pod's wait in a trial into its parts.
package phase

import (
	"cmp"
	"slices"

	"github.com/podstall/podstall/harness/results"
)

// A Phase is a part of a pod's wait.
type Phase string

// The phases. Unattributed stands wherever the evidence ends.
const (
	Admission    Phase = "admission"
	Scheduling   Phase = "scheduling"
	Attach       Phase = "attach"
	Volumes      Phase = "volumes"
	Sandbox      Phase = "sandbox"
	PullQueue    Phase = "pull queue"
	Pull         Phase = "pull"
	Init         Phase = "init containers"
	Containers   Phase = "containers"
	StatusLag    Phase = "status lag"
	Probes       Phase = "probes"
	Gates        Phase = "gates"
	Unattributed Phase = "unattributed"
)

// All returns the phases in the order in which a pod goes through them.
func All() []Phase {
	return []Phase{
		Admission, Scheduling, Attach, Volumes, Sandbox, PullQueue, Pull, Init, Containers, StatusLag, Probes, Gates,
		Unattributed,
	}
}

// A Span is a phase, in seconds from the pod's creation. Admission ends at zero.
type Span struct {
	Phase Phase   `json:"phase"`
	From  float64 `json:"from"`
	To    float64 `json:"to"`
}

// Time adds up the spans of some phases.
func Time(spans []Span, phases ...Phase) (seconds float64) {
	for _, s := range spans {
		if slices.Contains(phases, s.Phase) {
			seconds += s.To - s.From
		}
	}
	return seconds
}

// Longest returns the phase that takes most of some spans, and its time.
func Longest(spans []Span) (longest Phase, seconds float64) {
	for _, p := range All() {
		if time := Time(spans, p); time > seconds {
			longest, seconds = p, time
		}
	}
	return longest, seconds
}

// milestones are what the components said of a pod, in seconds from its
// creation; nil is not seen.
type milestones struct {
	attached *float64
	// asked is the first request for a sandbox, and made the first success. refused
	// is when the kubelet had seen one fail.
	asked, made, refused *float64
	containers           []container
	// runtimeStarted is the pod's own RuntimeStarted, if that can be trusted.
	runtimeStarted *float64
	// lastWord is the phase that the pod's events leave it in, if they tell.
	lastWord Phase
}

// A container is when one was asked for and started, and the pull that it waited for, if any.
type container struct {
	asked   float64
	started *float64
	pull    *pull
}

// A pull is when the kubelet wanted an image, when its turn came, and when it was there.
type pull struct{ wanted, began, over float64 }

// A timeline is spans that are being laid end to end.
type timeline struct {
	spans   []Span
	at, end float64
}

// until ends a phase. Times from the node's clock may be out of order.
func (l *timeline) until(phase Phase, to float64) {
	switch last, next := len(l.spans)-1, min(to, l.end); {
	case !(next > l.at):
	case last >= 0 && l.spans[last].Phase == phase:
		l.spans[last].To, l.at = next, next
	default:
		l.spans, l.at = append(l.spans, Span{phase, l.at, next}), next
	}
}

func split(p *results.Pod, m milestones) []Span {
	end := *cmp.Or(p.Ready, &p.ObservedFor)
	l := timeline{spans: make([]Span, 0, 2), end: end}
	if p.Due != nil && *p.Due < p.Created {
		l.at = *p.Due - p.Created
		l.until(Admission, 0)
	}
	switch {
	case p.UID == "":
		l.until(Admission, end)
	case p.Scheduled == nil && p.Node == "":
		l.until(Scheduling, end)
	case p.Scheduled != nil:
		l.until(Scheduling, *p.Scheduled)
	}
	l.end = min(*cmp.Or(p.Started, &end), end)
	l.start(p, m)
	l.end = end
	for _, gate := range p.Gates {
		l.until(Gates, *cmp.Or(gate.Opened, &end))
	}
	if len(p.Gates) > 0 {
		// The kubelet has yet to report that the gates are open.
		l.until(StatusLag, end)
	} else if probed(p) {
		l.until(Probes, end)
	}
	l.until(Unattributed, end)
	return l.spans
}

// probed reports whether only probes can have kept a running pod without gates from being ready.
func probed(p *results.Pod) bool {
	restarted := p.Restarts != nil && *p.Restarts > 0
	stuck := p.Outcome == results.OutcomeTimeout && p.Terminating == nil
	return p.Started != nil && !restarted && (p.Ready != nil || stuck)
}

// start lays out the time from a pod's node until it was seen running.
func (l *timeline) start(p *results.Pod, m milestones) {
	if m.attached != nil {
		l.until(Attach, min(*m.attached, *cmp.Or(m.asked, m.attached)))
	}
	if m.refused != nil && *m.refused < *cmp.Or(m.asked, &l.end) {
		// That request is not in the runtime's log, so nothing says when it began.
		l.until(Unattributed, *m.refused)
		if m.asked != nil || p.Started == nil && m.lastWord == Sandbox {
			l.until(Sandbox, *cmp.Or(m.asked, &l.end))
		}
	}
	switch {
	case m.asked != nil:
		l.until(Volumes, *m.asked)
		l.until(Sandbox, *cmp.Or(m.made, &l.end))
		l.containers(p, m.containers)
		if last := len(m.containers) - 1; p.Started == nil {
			l.until(unfinished(p, m), l.end)
		} else if last >= 0 && m.containers[last].started != nil {
			l.until(StatusLag, l.end)
		}
	case p.Started == nil && p.SandboxReady != nil:
		l.until(Unattributed, *p.SandboxReady)
		l.until(unfinished(p, m), l.end)
	case p.Started == nil && (m.lastWord == Volumes || m.lastWord == Attach):
		l.until(m.lastWord, l.end)
	}
	if p.Started != nil && m.runtimeStarted != nil {
		// The runtime's time is cut to the second, so only what follows that second is sure.
		l.until(Unattributed, *m.runtimeStarted+1)
		l.until(StatusLag, l.end)
	}
	l.until(Unattributed, l.end)
}

// containers lays out the time until the last container started.
func (l *timeline) containers(p *results.Pod, all []container) {
	for i, c := range all {
		next := c.asked
		if c.pull != nil {
			next = c.pull.wanted
		}
		if i > 0 && (p.InitStarted != nil || p.Initialized != nil) {
			l.until(Init, min(*cmp.Or(p.Initialized, &next), next))
		}
		l.until(Containers, next)
		if c.pull != nil {
			l.until(PullQueue, c.pull.began)
			l.until(Pull, c.pull.over)
		}
		l.until(Containers, *cmp.Or(c.started, &c.asked))
	}
}

// unfinished is where a pod waits that has its sandbox, and never started.
func unfinished(p *results.Pod, m milestones) Phase {
	switch {
	case m.lastWord == Pull:
		return Pull
	case p.InitStarted != nil && p.Initialized == nil:
		return Init
	}
	return Containers
}
