package diagnose

import (
	"regexp"
	"slices"
	"strings"

	"github.com/podstall/podstall/reports/diagnose/internal/rule"
	"github.com/podstall/podstall/reports/diagnose/read"
)

// A state is what a problem amounts to at the end of the evidence.
type state int

const (
	// harmless was over soon.
	harmless state = iota
	// history lasted, but has no part in the present: it has ended, or its pod is gone.
	history
	// brief is too short to be a cause, though nothing shows that it is over.
	brief
	// ended delayed a start that the input is about.
	ended
	ongoing
)

// judgeProblems gives each problem its state.
func (f *facts) judgeProblems() {
	for _, t := range f.problems {
		if t.rule.Cause == missingObject && f.existingObject(t) != nil {
			t.rule = f.rules.Named(staleNotFound)
		}
		if t.state = f.stateOf(t); t.state == ongoing && t.pod != nil {
			t.pod.failing = true
		}
	}
	symptoms := where(f.problems, func(t *problem) bool {
		return t.state >= ended && t.rule.Cause == rule.Symptom && t.rule.Name != unknown
	})
	for _, t := range f.problems {
		switch {
		case t.timed:
		case t.state == brief && t.corroborated(symptoms):
			t.state = ongoing
		case t.state == brief:
			f.doubtful = f.doubtful || t.form != read.Log || !f.logOf(t).WholeLog()
		case t.state == ended && !f.isSubject(t):
			t.state = history
		}
	}
}

// isSubject reports whether the input is about the wait that a problem caused, though that has ended.
func (f *facts) isSubject(t *problem) bool {
	p := orZero(t.pod)
	if t.form == read.Log && f.logOf(t).WholeLog() && p.past(rule.Containers).order == 0 {
		// A whole log is about a pod only if it follows that one alone, up to its start.
		return false
	}
	return f.focused && (t.pod == nil || !p.failing && !p.Stuck && !t.longPast())
}

func (f *facts) stateOf(t *problem) state {
	if t.rule.Cause == rule.Harmless || t.rule.Name == gateShut && t.pod != nil && f.operated(t.pod) {
		return harmless
	}
	// An eviction is final, though it makes no pod wait.
	if f.reproduced() && (t.rule.Name == "evicted" && t.pod != nil || t.rule.Name == "node-pressure") {
		return ongoing
	}
	victims := f.victims(t)
	switch t.timed = slices.ContainsFunc(victims, func(p *pod) bool { return p.timed }); {
	case t.timed:
		return f.stateByWaits(t, victims)
	case len(victims) > 0 || !f.hurtsNothing(t):
		return f.stateByMessages(t)
	case t.lasting() || t.standing():
		return history
	}
	return harmless
}

// hurtsNothing reports whether the states show that a problem with no waiting pod does no harm now.
func (f *facts) hurtsNothing(t *problem) bool {
	// A controller tries again to create a pod after 17 minutes at most.
	const controllerPause = 20 * 60
	switch age := f.end.since(t.end.at); {
	case !f.allPods:
		// A pod is gone if its kubelet cleaned up after it, if its namespace's listing lacks it, or if it was deleted.
		removed := len(f.removed) > 0 && t.rule.Scope == rule.PodScope && f.logOf(t).WholeLog() &&
			slices.ContainsFunc(uid.FindAllString(t.text, -1), func(id string) bool { return f.removed[id] })
		return removed || t.object.IsPod() && !t.pod.stated &&
			(f.listed[t.pod.Namespace] && age > recent || f.deleted(t.pod) && t.rule.Stage != rule.Termination)
	case f.Trial != nil || !t.rule.IsCause():
		return true
	case t.rule.Stage == rule.Admission && t.form != read.Log && !t.object.IsPod():
		// A pod that was refused has no state.
		return t.form == read.Bare || age > controllerPause
	}
	return t.rule.Scope != rule.NodeScope || !f.NodeNamed(t.node).Unwell
}

// deleted reports whether a pod, in an input about many, is known only to have been deleted.
func (f *facts) deleted(p *pod) bool {
	return !f.focused && !p.stated && p.named() && f.removed[p.Name]
}

// taintedByState fits the scheduler's words for nodes that are unwell. Some releases do not name the taint.
var taintedByState = regexp.MustCompile(`kubernetes\.io/(?:not-ready|unreachable|network|\w+-pressure)|taint(?:s |\()`)

// victims returns the waiting pods that a problem affected. A node's own fails all
// of its pods and names few, and a controller's or a claim's names none.
func (f *facts) victims(t *problem) []*pod {
	var pods []*pod
	switch {
	case t.rule.Scope == rule.NodeScope && t.node != "":
		if pods = f.onNode[t.node]; t.standing() {
			pods = slices.Concat(pods, f.onNode[""])
		}
	case t.rule.Scope == rule.NodeScope, strings.Contains(t.object.Name, "/") && f.allPods:
		pods = f.waiting
	case t.pod != nil:
		pods = []*pod{t.pod}
	}
	stage := t.rule.Stage
	return where(pods, func(p *pod) bool {
		switch {
		case p.timed && p.Terminating && stage != rule.Termination && stage != rule.Anywhere:
			// Its deletion is the wait, whatever else fails beside that.
			return false
		case p == t.pod && (p.Stuck || p.unsteady):
			return true
		case p.timed:
			return p.waitAt(stage)-p.inOutage >= slowAfter
		case t.rule.Scope == rule.NodeScope:
			return p.Stuck && t.holdsUp(p)
		}
		return p.Stuck && stage == rule.Scheduling && !p.hasNode() && agree(p.Namespace, t.object.Namespace)
	})
}

// holdsUp reports whether a node's problem fits the state of a stuck pod.
func (t *problem) holdsUp(p *pod) bool {
	switch stage := t.rule.Stage; {
	case !p.hasNode():
		return t.standing() && taintedByState.MatchString(p.Message)
	case t.standing() && stage == rule.Anywhere && p.Node == t.node:
		// The pods of a node that has stopped reporting all turn unready.
		return !p.Terminating && (p.Reason == "" || p.past(rule.Sandbox) != now)
	default:
		return (t.node == "" || p.Node == t.node) && p.stuckIn(halfOf(stage)) && p.past(stage) != now
	}
}

// stateByWaits asks whether a problem lasted for a fair part of some pod's wait.
func (f *facts) stateByWaits(t *problem, victims []*pod) state {
	_, over := f.over(t)
	best, stage := brief, t.rule.Stage
	for _, p := range victims {
		wait := p.waitIn(halfOf(stage))
		waits := p.Stuck && !over && (stage == rule.Anywhere || !p.past(stage).after(t.end))
		fair := max(slowAfter, material*wait)
		told := t.count >= t.minCount && (t.form == read.Event || p == t.pod && t.seen() >= max(fair, wait/2))
		switch lasted := t.count >= lastingCount && t.span() >= fair || t.took >= fair; {
		case waits && (lasted || told || t.standing()):
			return ongoing
		case lasted, told && p.waitAt(stage) >= fair && t.cost(p) >= fair,
			told && p.unsteady && stage == rule.Readiness:
			best = ended
		}
	}
	return best
}

// podRetry is the least pause before a kubelet tries a failed start again.
const podRetry = 10

// cost is about how long a few errors held up a pod that got past them.
func (t *problem) cost(p *pod) float64 {
	switch t.rule.Stage {
	case rule.Admission, rule.Scheduling:
		// A controller says so once, and keeps quiet until something changes.
		if wait := p.waitAt(t.rule.Stage); wait >= 2*slowAfter {
			return wait
		}
		return 0
	case rule.Sandbox, rule.Pull, rule.Containers:
		return t.span() + podRetry
	}
	// Back-offs double, so the last was as long as all before it.
	return 2 * t.span()
}

// corroborated reports whether a brief error is the only word on a wait that goes on.
func (t *problem) corroborated(symptoms []*problem) bool {
	shows := func(s *problem) bool {
		samePod := s.pod == t.pod || s.pod == nil || t.pod == nil
		return s.state == ongoing && s.rule.Stage.Alike(t.rule.Stage) && agree(s.node, t.node) && samePod
	}
	return t.minCount == 1 && t.rule.IsCause() && (orZero(t.pod).Stuck || slices.ContainsFunc(symptoms, shows))
}

// existingObject returns the object that a problem says is not found, if the input lists it.
func (f *facts) existingObject(t *problem) *read.Object {
	kind, name, _ := strings.Cut(t.subject, " ")
	for i, o := range f.input.Objects {
		// One that is younger than the last error may simply have come late.
		late := o.Age > 0 && o.Age < -t.last || clockOf(t.last) == unix && o.Created > t.last
		if o.Name == name && o.Kind == kind && agree(o.Namespace, t.object.Namespace) && !late {
			return &f.input.Objects[i]
		}
	}
	return nil
}

// problemsOf returns a node's problems of one rule or cause.
func (f *facts) problemsOf(node, name string) []*problem {
	return where(f.atNode[node], func(t *problem) bool { return t.rule.Name == name || string(t.rule.Cause) == name })
}
