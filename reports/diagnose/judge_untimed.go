package diagnose

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"github.com/podstall/podstall/reports/diagnose/internal/rule"
	"github.com/podstall/podstall/reports/diagnose/read"
)

// stateByMessages is for a problem whose pods' waits are not known, so it has to show a delay by itself.
func (f *facts) stateByMessages(t *problem) state {
	if t.rule.Stage == rule.Readiness && f.beingDeleted(t) || f.superseded(t) || f.truncated(t) || f.incidental(t) {
		return harmless
	}
	end, over := f.over(t)
	n, ceased := f.logOf(t), f.ceased(t)
	over = over || ceased && (t.form != read.Log || t.lasting() || n.WholeLog())
	waited, known := end.since(moment{t.first, t.end.order})
	switch {
	case over && (t.lasting() || t.form == read.Event && t.rule.IsCause() && known && waited >= 2*agesStep):
		return ended
	case over:
		return harmless
	case t.rule.Name == unknown && t.form == read.Log:
		return t.stateOfUnknownLine(n, ceased)
	case t.sporadic():
		return brief
	case t.standing() || t.lasting():
		return ongoing
	// What a finished pod leaves behind is noise, but a mount that fails is tried for a reason.
	case t.late() && (!t.rule.IsCause() || t.minCount > 1):
		return harmless
	case !ceased && t.isLastWord(n):
		return ongoing
	}
	return brief
}

// stateOfUnknownLine is strict, as every healthy component logs errors all day.
func (t *problem) stateOfUnknownLine(n *node, ceased bool) state {
	switch well := n.ready.order > 0 || n.started.order > 0; {
	case ceased, t.pod == nil && (well || n.WholeLog()), n.WholeLog() && (well || n.well):
		return brief
	case t.lasting(), !n.WholeLog() && !well:
		return ongoing
	}
	return harmless
}

// longestPost is more lines of no known form than a person writes or picks out.
const longestPost = 500

// incidental reports whether a message only happens to be in a large input: some words
// in a file of no known form, a warning about something that is no pod, or a passing one.
func (f *facts) incidental(t *problem) bool {
	if t.form == read.Bare {
		return f.bare > longestPost && t.seen() < lastingSeconds
	}
	if t.form != read.Event || orZero(t.pod).Stuck {
		return false
	} else if t.rule.Name == unknown && strings.Contains(t.object.Name, "/") {
		return !f.focused || f.NodeNamed(t.node).well
	}
	// No event tells that these have ended, and among many pods some always have a few.
	return !f.focused && (t.rule.Name == unknown || t.rule.Stage == rule.Readiness) && t.count < lastingCount
}

// longestPeriod is more than a probe's period or initial delay commonly is, in seconds.
const longestPeriod = 120

// sporadic reports whether a probe fails far less often than it runs, and so mostly passes.
func (t *problem) sporadic() bool {
	probe := t.rule.Stage == rule.Readiness && t.minCount > 1
	return probe && !orZero(t.pod).Stuck && t.seen() > longestPeriod*float64(t.count)
}

// superseded reports whether a brief error of a volume gave way to another, which lasted.
func (f *facts) superseded(t *problem) bool {
	if t.form != read.Event || t.pod == nil || len(t.volumes) != 1 || t.lasting() {
		return false
	}
	return slices.ContainsFunc(f.atNode[t.node], func(next *problem) bool {
		return next.pod == t.pod && next.rule.IsCause() && next.rule.Cause != t.rule.Cause &&
			next.rule.Stage == t.rule.Stage && next.lasting() && next.form == read.Event && next.first > t.last &&
			slices.Equal(next.volumes, t.volumes)
	})
}

// truncated reports whether a problem is only the beginning of a message, which
// others have whole. Pastes often end in the middle of a line.
func (f *facts) truncated(t *problem) bool {
	return read.BreaksOff(t.text) && slices.ContainsFunc(f.atNode[t.node], func(whole *problem) bool {
		return whole.rule != t.rule && t.message.Match.In(whole.text) && !read.BreaksOff(whole.text)
	})
}

// beingDeleted reports whether a problem's pod is being deleted, which makes its
// probes fail and its containers exit. One that names no pod is taken to be
// about those that are, if no other waits.
func (f *facts) beingDeleted(t *problem) bool {
	if p := t.pod; p != nil && (p.Terminating || p.stated) {
		return p.Terminating
	}
	named := t.pod != nil && t.pod.named()
	return !named && len(f.waiting) > 0 && every(f.waiting, func(p *pod) bool { return p.Terminating })
}

// isLastWord reports whether a few errors that nothing follows are enough for a cause.
func (t *problem) isLastWord(n *node) bool {
	routine := t.minCount > lastingCount
	switch {
	case t.form == read.Bare:
		// Whoever pastes a bare line has picked it out.
		return true
	case t.form == read.Log && n.WholeLog():
		// A container may crash once as its node starts. An error that floods the log needs no time to count.
		recurs := !routine && t.count >= t.minCount && t.seen() >= 2*slowAfter
		firstCrash := t.count < fewRequests && strings.Contains(t.text, "ack-off 10s")
		return recurs || t.count > max(n.Lines/4, undatedCount) || t.minCount == 1 && !firstCrash
	case t.form == read.Event && t.rule.Stage == rule.Readiness && t.count < t.minCount:
		// No event tells that a pod became ready, and probes often fail at first.
		sinceStart, known := t.end.since(cmp.Or(t.pod, new(pod)).past(rule.Containers))
		return !known || sinceStart > 2*agesStep
	}
	// Many tables of events have no counts, and a success would have made an event too.
	// A kubelet logs a few denials for most new pods, and people paste them in error.
	return !routine || t.form == read.Event && t.count >= t.minCount || t.form == read.Log && t.rule.Name != nodeDenial
}

// ceased reports whether the evidence goes on for longer without a problem than its next try would have taken.
func (f *facts) ceased(t *problem) bool {
	// Back-offs double, so that is at most twice as long as the problem has lasted.
	next, n := min(2*t.span()+lastingSeconds, recent), f.logOf(t)
	switch {
	case t.form == read.Event:
		// A kubelet's events are limited to one in five minutes, and a controller's may be half an hour apart.
		// A running pod's simply stop when it is well.
		if next = recent; t.rule.Stage == rule.Admission || t.rule.Stage == rule.Scheduling {
			next = 35 * 60
		}
		stops := t.rule.Stage == rule.Readiness && t.minCount > 1 || !f.focused
		return stops && !orZero(t.pod).Stuck && f.end.since(t.last) > next
	case t.form != read.Log:
		return t.form == read.Bare && (f.bare > longestPost || n.WholeLog()) && f.end.since(t.end.at) > next
	case !n.WholeLog():
		// Picked errors may be minutes apart, with the repeats left out.
		return n.quietEnd.since(t.end.at) > next+podPause
	}
	// A whole log shows the pace of the tries. A pod's next one may take a while, but a node's pace is steady.
	margin := 2.0 * agesStep
	if t.pod == nil && (n.started.after(t.end) || n.ready.after(t.end)) {
		margin = 0
	} else if t.rule.Scope == rule.NodeScope && t.count >= lastingCount {
		margin = slowAfter
	}
	silence := n.logEnd.since(t.end.at)
	// A bundle's other logs may show how long a node has been quiet. Their time zone may be some half hours ahead.
	const zone = 1800
	if more := math.Mod(f.end.since(t.end.at)-silence, zone); n.collected && !f.allPods && more < zone/2 {
		silence += more
	}
	return silence > min(next, 2*max(t.pause, t.backOff, t.took, t.timeout)+margin)
}
