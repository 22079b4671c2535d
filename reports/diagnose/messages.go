package diagnose

import (
	"cmp"
	"slices"
	"strings"

	"github.com/podstall/podstall/reports/diagnose/internal/rule"
	"github.com/podstall/podstall/reports/diagnose/read"
)

// A verdict is what a trouble amounts to.
type verdict int

const (
	// harmless is over soon, or befell no pod that waited.
	harmless verdict = iota
	// passing is too brief to be a cause, though nothing shows that it is over.
	passing
	// ended delayed a pod, which then got further.
	ended
	ongoing
)

// messages names the causes that say their own name in an error.
func (q *analysis) messages() {
	verdicts, struggling := map[*trouble]verdict{}, map[*pod]bool{}
	for _, t := range q.all {
		if t.rule.Cause == missingObject && q.exists(t) != nil {
			t.rule = q.rules.Named(staleNotFound)
		}
		verdicts[t] = q.weigh(t)
		if verdicts[t] == ongoing && t.pod != nil {
			struggling[t.pod] = true
		}
		if verdicts[t] >= ended && t.rule.Cause == rule.Symptom {
			q.symptoms = append(q.symptoms, t)
		}
	}
	type group struct {
		rule *rule.Rule
		node string
	}
	var order []group
	groups, brief := map[group][]*trouble{}, map[*rule.Rule]bool{}
	for _, t := range q.all {
		if verdicts[t] == passing && q.corroborated(t) {
			verdicts[t] = ongoing
		}
		switch v := verdicts[t]; {
		case v == passing:
			brief[t.rule] = true
			q.doubtful = q.doubtful || t.form != read.Log || orZero(q.nodes[t.node]).lines <= excerpt
		case v == harmless || !t.rule.IsCause():
		case v == ended && !q.timed && t.pod != nil && (struggling[t.pod] || t.pod.stuck || t.eclipsed()):
			q.noteEnded(t)
		default:
			g := group{rule: t.rule}
			if t.rule.Scope == rule.NodeScope {
				g.node = t.node
			}
			if groups[g] == nil {
				order = append(order, g)
			}
			groups[g] = append(groups[g], t)
		}
	}
	// Of causes that weigh the same, the one that a pod meets first may have led to the others.
	slices.SortStableFunc(order, func(a, b group) int { return cmp.Compare(a.rule.Stage, b.rule.Stage) })
	for _, g := range order {
		d := q.blame(groups[g])
		d.over = !slices.ContainsFunc(groups[g], func(t *trouble) bool { return verdicts[t] == ongoing })
		q.describeTroubles(d)
	}
	for _, r := range q.rules.All() {
		if brief[r] && r.Name != unknown && !q.found(r.Name) && !slices.ContainsFunc(q.symptoms, func(t *trouble) bool { return t.rule == r }) {
			q.noteBrief(r)
		}
	}
}

// agesStep is how far two of kubectl's ages can be from their true distance: it
// gives whole minutes from ten on.
const agesStep = 60

func (q *analysis) weigh(t *trouble) verdict {
	if t.rule.Cause == rule.Harmless || t.rule.Name == gateShut && t.pod != nil && q.operated(t.pod) {
		return harmless
	}
	if q.timed {
		return q.weighTimed(t)
	}
	if t.rule.Stage == rule.Readiness && q.leaving(t) || q.superseded(t) || q.lostItsReason(t) {
		return harmless
	}
	end, over := q.over(t)
	over = over || t.form == read.Event && q.ceased(t)
	waited, known := end.since(moment{t.first, t.end.order})
	switch {
	case over && (t.lasting() || t.form == read.Event && t.rule.IsCause() && known && waited >= 2*agesStep):
		return ended
	case over:
		return harmless
	case t.rule.Name == unknown && t.form == read.Log:
		return q.weighUnknownLine(t)
	case t.standing() || t.lasting():
		return ongoing
	// What a finished pod leaves behind is noise, but a mount that fails is tried for a reason.
	case t.late() && (!t.rule.IsCause() || t.minCount > 1):
		return harmless
	case !q.ceased(t) && q.believed(t):
		return ongoing
	}
	return passing
}

// superseded reports whether a brief error of a volume gave way to another, which lasted.
func (q *analysis) superseded(t *trouble) bool {
	if t.form != read.Event || t.pod == nil || len(t.volumes) != 1 || t.lasting() {
		return false
	}
	return slices.ContainsFunc(q.atNode[t.node], func(next *trouble) bool {
		return next.pod == t.pod && next.rule.IsCause() && next.rule.Cause != t.rule.Cause && next.rule.Stage == t.rule.Stage &&
			next.lasting() && next.form == read.Event && next.first > t.last && slices.Equal(next.volumes, t.volumes)
	})
}

// lostItsReason reports whether a trouble is only the beginning of a message, which
// others have whole. Pastes often end in the middle of a line.
func (q *analysis) lostItsReason(t *trouble) bool {
	return read.BreaksOff(t.text) && slices.ContainsFunc(q.atNode[t.node], func(whole *trouble) bool {
		return whole.rule != t.rule && t.message.Match.In(whole.text) && !read.BreaksOff(whole.text)
	})
}

// leaving reports whether a trouble's pod is being deleted, which makes its
// probes fail and its containers exit. One that names no pod is taken to be
// about those that are, if no other waits.
func (q *analysis) leaving(t *trouble) bool {
	if p := t.pod; p != nil && (p.Terminating || p.stuck || p.well) {
		return p.Terminating
	}
	named := t.pod != nil && t.pod.ref().IsPod()
	return !named && len(q.waiting) > 0 && !slices.ContainsFunc(q.waiting, func(p *pod) bool { return !p.Terminating })
}

// believed reports whether a few errors that nothing follows are a pod's last word.
func (q *analysis) believed(t *trouble) bool {
	routine := t.minCount > lastingCount
	switch n := orZero(q.nodes[t.node]); {
	case t.form == read.Bare:
		// Whoever pastes a bare line has picked it out.
		return true
	case t.form == read.Log && n.lines > excerpt:
		return t.minCount == 1 || !routine && t.count >= t.minCount && t.seen() >= 2*slowAfter
	case t.form == read.Event && t.rule.Stage == rule.Readiness && t.count < t.minCount:
		// No event tells that a pod became ready, and probes often fail at first.
		sinceStart, known := t.end.since(cmp.Or(t.pod, new(pod)).past(rule.Containers))
		return !known || sinceStart > 2*agesStep
	}
	// Many tables of events have no counts, and a success would have made an event too.
	// A kubelet logs a few denials for most new pods, and people paste them in error.
	return !routine || t.form == read.Event && t.count >= t.minCount || t.form == read.Log && t.rule.Name != nodeDenial
}

// excerpt is the most lines of a log that somebody may have picked by hand.
const excerpt = 40

// weighUnknownLine is strict, as every healthy component logs errors all day.
func (q *analysis) weighUnknownLine(t *trouble) verdict {
	n := orZero(q.nodes[t.node])
	switch well := n.ready.order > 0 || n.started.order > 0; {
	case well && t.pod == nil, q.ceased(t):
		q.doubtful = q.doubtful || n.lines <= excerpt
		return harmless
	case t.lasting(), n.lines <= excerpt && !well:
		return ongoing
	}
	return harmless
}

// ceased reports whether a log goes on for longer without a trouble than its next
// try would have taken. Back-offs double, so that is about as long as it has lasted.
func (q *analysis) ceased(t *trouble) bool {
	if t.form == read.Event {
		// Events are limited to one in five minutes. A running pod's simply stop when it is well.
		return t.rule.Stage == rule.Readiness && t.last < -2*podPause && !orZero(t.pod).stuck && t.minCount > 1
	}
	// Picked errors may be minutes apart, with the repeats left out.
	n := orZero(q.nodes[t.node])
	end := n.quietEnd - podPause
	if n.lines > excerpt {
		end = n.logEnd
	}
	return t.form == read.Log && end-t.end.at > 2*t.span()+lastingSeconds
}

// corroborated reports whether a brief error is the only word on a wait that goes on.
func (q *analysis) corroborated(t *trouble) bool {
	if t.minCount > 1 || !t.rule.IsCause() {
		return false
	}
	return t.pod != nil && t.pod.stuck || slices.ContainsFunc(q.symptoms, func(s *trouble) bool {
		return s.rule.Name != unknown && s.rule.Stage.Alike(t.rule.Stage) && agree(s.node, t.node) && (s.pod == t.pod || s.pod == nil || t.pod == nil)
	})
}

// weighTimed asks whether a trouble lasted for a fair part of some pod's wait.
func (q *analysis) weighTimed(t *trouble) verdict {
	_, over := q.over(t)
	best, stage := harmless, t.rule.Stage
	for _, p := range q.victims(t) {
		waits := p.stuck && !over && (stage == rule.Anywhere || !p.past(stage).after(t.end))
		fair := max(slowAfter, material*p.waitIn(halfOf(stage)))
		told := t.form == read.Event && t.count >= t.minCount
		switch lasted := t.count >= lastingCount && t.span() >= fair || t.took >= fair; {
		case waits && (lasted || told || t.standing()):
			return ongoing
		case lasted, told && p.waitAt(stage) >= fair && t.cost(p) >= fair, told && p.unsteady && stage == rule.Readiness:
			best = ended
		}
	}
	return best
}

// podRetry is the least pause before a kubelet tries a failed start again.
const podRetry = 10

// cost is about how long a few errors held up a pod that got past them.
func (t *trouble) cost(p *pod) float64 {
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

// victims returns the waiting pods that a trouble befell. A node's own fails all
// of its pods and names few, and a controller's or a claim's names none.
func (q *analysis) victims(t *trouble) []*pod {
	var pods []*pod
	switch {
	case t.rule.Scope == rule.NodeScope && t.node != "":
		pods = q.onNode[t.node]
	case t.rule.Scope == rule.NodeScope, strings.Contains(t.object.Name, "/") && q.timed:
		pods = q.waiting
	case t.pod != nil:
		pods = []*pod{t.pod}
	}
	stage := t.rule.Stage
	return where(pods, func(p *pod) bool {
		if q.timed && p.Terminating && stage != rule.Termination && stage != rule.Anywhere {
			// Its deletion is the wait, whatever else fails beside that.
			return false
		} else if q.timed {
			return p.waitAt(stage)-p.inOutage >= slowAfter || (p.stuck || p.unsteady) && p == t.pod
		}
		return p.stuck && (p == t.pod || p.stuckIn(halfOf(stage)) && (p.Node != "" || p.Reason != "Pending"))
	})
}

// exists returns the object that a trouble says is not found, if the input lists it.
func (q *analysis) exists(t *trouble) *read.Object {
	kind, name, _ := strings.Cut(t.subject, " ")
	for i, o := range q.existing {
		// One that is younger than the last error may simply have come late.
		late := o.Age > 0 && t.last <= 0 && o.Age < -t.last
		if o.Name == name && o.Kind == kind && agree(o.Namespace, t.object.Namespace) && !late {
			return &q.existing[i]
		}
	}
	return nil
}

// blame makes one finding of some troubles of one rule.
func (q *analysis) blame(group []*trouble) *draft {
	r, node := group[0].rule, group[0].node
	weight, struck := 1.0, map[*pod]bool{}
	var pods []*pod
	for _, t := range group {
		if t.node != node || r.Component == "workload" {
			node = ""
		}
		if !q.timed {
			weight = max(weight, t.span())
		}
		for _, p := range append(q.victims(t), t.pod) {
			if p != nil && !struck[p] {
				struck[p], pods = true, append(pods, p)
			}
		}
	}
	for _, p := range pods {
		wait := p.waitIn(halfOf(r.Stage))
		if q.timed {
			wait = p.waitAt(r.Stage)
		}
		weight = max(weight, wait)
		q.settle(p, r.Stage)
	}
	d := q.find(r.Name, node, weight)
	d.pods, d.troubles = pods, group
	return d
}

// settle marks what a cause at some stage explains of a pod's wait: all that is
// left if the pod is still there, and else the time of that stage.
func (q *analysis) settle(p *pod, stage rule.Stage) {
	switch h := halfOf(stage); {
	case !q.timed || stage == rule.Anywhere || p.stuck && p.past(stage) != now:
		p.explained[h], p.explained[toStart] = true, p.explained[toStart] || p.stuckIn(toStart)
		p.explained[afterStart] = p.explained[afterStart] || p.stuckIn(afterStart)
	case stage <= rule.Scheduling:
		p.accountedEarly += p.waitAt(stage)
	case h == toStart || stage == rule.Readiness:
		p.accounted += min(p.waitAt(stage), p.forStart)
	}
}
