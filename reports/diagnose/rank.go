package diagnose

import (
	"cmp"
	"slices"

	"github.com/podstall/podstall/reports/diagnose/internal/rule"
	"github.com/podstall/podstall/reports/diagnose/phase"
	"github.com/podstall/podstall/reports/diagnose/read"
)

const (
	// slowAfter is Kubernetes' own objective for a pod's start. No shorter wait needs a cause.
	slowAfter = 5
	// reportAfter is the wait that is reported even though nothing explains it.
	// A busy machine alone can make shorter ones.
	reportAfter = 30
	// material is the least share of a wait that a cause must account for: less
	// could be removed without anyone noticing.
	material = 0.25
	// A pod that was not timed counts for at least leastHarm seconds. None counts for more
	// than mostHarm, so that one long-broken pod does not come before a new outage of many.
	leastHarm, mostHarm = 60, 3600
)

// A ranking is the claims that hold, strongest first.
type ranking struct {
	*facts
	findings, history []*claim
	accounts          map[*pod]account
	// strongest is the most seconds that any finding accounts for.
	strongest float64
}

// An account is how much of one pod's wait the findings explain.
type account struct {
	// explained is set for each half that is explained whole. Else early and start are the
	// seconds that are explained before and after the pod had a node.
	explained    [2]bool
	early, start float64
	// failed has a bit for each stage with an error, which says more than the time that its retries took.
	failed uint
}

// rank gives each wait to the most direct claims on it, and orders the claims that are left.
func rank(f *facts, analyzers []analyzer) *ranking {
	r := &ranking{facts: f, accounts: make(map[*pod]account, len(f.waiting))}
	claims := slices.Concat(mapped(analyzers, func(find analyzer) []*claim { return find(f) })...)
	slices.SortStableFunc(claims, func(a, b *claim) int {
		return cmp.Or(cmp.Compare(a.rule.Stage, b.rule.Stage), cmp.Compare(a.rule.Name, b.rule.Name),
			cmp.Compare(a.node, b.node), cmp.Compare(a.subject, b.subject), cmp.Compare(a.sentences, b.sentences))
	})
	r.history = where(claims, func(c *claim) bool { return c.past })
	for b := byError; b <= bySymptom; b++ {
		for _, c := range where(claims, func(c *claim) bool { return c.basis == b && !c.past && r.holds(c) }) {
			r.accept(c)
		}
	}
	r.order()
	return r
}

// holds takes from a claim what more direct ones explain, and reports whether enough is left.
func (r *ranking) holds(c *claim) bool {
	if c.fallback {
		return !r.has(func(d *claim) bool {
			return agree(d.node, c.node) && (c.rule.IsCause() || d.rule.Stage.Alike(c.rule.Stage))
		})
	}
	if c.basis == byNothing {
		r.explainSymptoms(c)
	}
	longest := 0.0
	c.waits = where(c.waits, func(w wait) bool { return r.open(c, w) })
	for i, w := range c.waits {
		if left := r.left(w); w.timed && w.needs > 0 {
			if c.basis == byCounters {
				// Volumes are set up side by side, so another cause may account for the same time.
				left = max(left, min(phase.Time(w.spans, phase.Volumes), w.forStart))
			}
			c.waits[i].seconds, longest = min(w.seconds, left), max(longest, left)
		}
	}
	if c.bounded && longest > 0 && c.seconds < max(noticeable, material*longest) {
		return false
	}
	return len(c.waits) > 0 || c.standalone && (c.basis != byNothing || len(c.problems) > 0)
}

func (r *ranking) has(fits func(*claim) bool) bool { return slices.ContainsFunc(r.findings, fits) }

// left is the part of a wait that no finding accounts for so far.
func (r *ranking) left(w wait) float64 {
	switch a := r.accounts[w.pod]; {
	case halfOf(w.stage) == afterStart:
		return w.waitIn(afterStart)
	case w.stage == rule.Admission:
		return w.forAdmission - a.early
	case w.stage == rule.Anywhere:
		return w.waitIn(toStart) - w.inOutage - a.early - a.start
	default:
		return w.ownStart() - a.start
	}
}

func (r *ranking) open(c *claim, w wait) bool {
	switch a := r.accounts[w.pod]; {
	case c.basis == byError:
		return true
	case a.explained[halfOf(w.stage)], c.basis <= byRefusal && a.failed&(1<<w.stage) != 0:
		return false
	case c.basis >= byState:
		return r.needsCause(w)
	}
	return !w.timed || r.left(w) >= w.needs
}

// needsCause reports whether what is left of a wait is worth a finding that has no evidence of a cause.
func (r *ranking) needsCause(w wait) bool {
	h, left := halfOf(w.stage), r.left(w)
	switch {
	case !w.stuckIn(h):
		// A running pod that became ready in the end waited for its own probes or gates.
		return h == toStart && !r.Saturated && left >= max(reportAfter, r.strongest/2)
	case !w.overdue && w.Wait() > 0 && left < reportAfter:
		return false
	}
	// A message that names no pod is most likely about the one that was pasted with it.
	return r.allPods || !r.has(func(d *claim) bool {
		ran := w.Reason != "Pending" && w.Reason != "ContainerCreating"
		sameHalf := halfOf(d.rule.Stage) == h || d.rule.Stage == rule.Readiness && ran
		quotes := len(d.problems) > 0 || d.rule.Name == slowPull
		return !d.over && d.rule.IsCause() && sameHalf && quotes && d.concerns(w.pod, w.Node)
	})
}

// explainSymptoms hands an unknown claim's messages to the findings that account for them.
// The claim takes the rule of the most telling one that is left.
func (r *ranking) explainSymptoms(c *claim) {
	for _, t := range c.problems {
		i := slices.IndexFunc(r.findings, func(d *claim) bool { return d.covers(t) })
		switch {
		case i >= 0 && t.rule.Name != unknown:
			r.findings[i].symptoms = append(r.findings[i].symptoms, t)
		case i >= 0, t.rule.Name == unknown && t.form == read.Log && len(r.findings) > 0 && !t.timed:
		default:
			if c.symptoms == nil || c.rule.Name == unknown || t.rule.Beats(c.rule) {
				c.rule = t.rule
			}
			c.symptoms = append(c.symptoms, t)
		}
	}
	c.problems = where(c.symptoms, func(t *problem) bool { return t.rule == c.rule })
}

// covers reports whether a claim accounts for a symptom.
func (c *claim) covers(t *problem) bool {
	// A log tells of all that happens on a node, and a paste of one pod.
	_, hurt := c.hurts[t.pod]
	otherStage := !c.over && c.rule.Component != "operator" && (t.form != read.Log || hurt)
	return c.rule.IsCause() && c.concerns(t.pod, t.node) && (c.rule.Stage.Alike(t.rule.Stage) || otherStage)
}

// accept enters a claim's waits in the accounts. A more direct finding of the same cause speaks for it.
func (r *ranking) accept(c *claim) {
	for _, w := range c.waits {
		a, h := r.accounts[w.pod], halfOf(w.stage)
		switch {
		case w.extent == whole:
			a.explained[h] = true
		case w.extent == shared:
		case w.stage <= rule.Scheduling:
			a.early += w.seconds
		case w.stage <= rule.Readiness && (h == toStart || len(c.problems) > 0):
			a.start += min(w.seconds, w.forStart)
		}
		if len(c.problems) > 0 && c.rule.IsCause() {
			a.failed |= 1 << w.stage
			// A pod that keeps failing may be stuck in the other half: a container that crashes is not running.
			for _, h := range []half{toStart, afterStart} {
				a.explained[h] = a.explained[h] || w.extent == whole && w.stuckIn(h)
			}
		}
		r.accounts[w.pod] = a
	}
	if i := slices.IndexFunc(r.findings, func(d *claim) bool { return d.basis < c.basis && d.sameCause(c) }); i >= 0 {
		r.findings[i].waits, c = append(r.findings[i].waits, c.waits...), r.findings[i]
	} else {
		r.findings = append(r.findings, c)
	}
	if c.weigh(); c.rule.IsCause() {
		r.strongest = max(r.strongest, c.seconds)
	}
}

func (c *claim) sameCause(d *claim) bool {
	return c.rule.IsCause() && c.rule.Cause == d.rule.Cause && c.subject == d.subject && agree(c.node, d.node)
}

// weigh works out which pods a claim hurts, and for how long.
func (c *claim) weigh() {
	c.pods, c.hurts, c.harm = nil, make(map[*pod]float64, len(c.waits)), 0
	longest := 0.0
	hurt := func(p *pod, seconds float64) {
		if _, known := c.hurts[p]; !known {
			c.pods = append(c.pods, p)
		}
		c.hurts[p] += seconds
		longest, c.timed = max(longest, c.hurts[p]), c.timed || p.timed
	}
	for _, w := range c.waits {
		if hurt(w.pod, w.seconds); w.Stuck && len(c.problems) == 0 && c.lastSeen.order == 0 {
			c.see(now)
		}
	}
	for _, t := range c.problems {
		if c.see(t.end); t.pod != nil && !t.timed {
			hurt(t.pod, 0)
		}
	}
	c.seconds = cmp.Or(c.seconds, longest)
	harm := func(seconds float64) float64 {
		if seconds = min(cmp.Or(seconds, c.seconds), c.seconds, mostHarm); c.timed {
			return seconds
		}
		return max(seconds, leastHarm)
	}
	for _, p := range c.pods {
		c.harm += harm(c.hurts[p])
	}
	c.harm = cmp.Or(c.harm, harm(0))
}

// order drops the findings that are only consequences of others. It puts causes before what is
// unknown, what goes on before what has ended unless both were timed, and then the most harm first.
func (r *ranking) order() {
	shown := where(r.findings, func(c *claim) bool { return !r.has(func(d *claim) bool { return d.hides(c) }) })
	tiers := map[*claim]int{}
	for _, c := range shown {
		switch {
		case !c.rule.IsCause():
			tiers[c] = 2
		case !c.timed && (c.over || r.has(c.follows)):
			tiers[c] = 1
		}
	}
	// Of causes that weigh the same, the one that a pod meets first may have led to the others.
	slices.SortStableFunc(shown, func(a, b *claim) int {
		return cmp.Or(tiers[a]-tiers[b], cmp.Compare(b.harm, a.harm), cmp.Compare(b.seconds, a.seconds))
	})
	r.findings = nil
	for _, c := range shown {
		// Several rules may have one cause, and the strongest speaks for it.
		if len(c.problems) == 0 || !r.has(c.sameCause) {
			r.findings = append(r.findings, c)
		}
	}
}

// hides reports whether another claim is only a consequence of this one.
func (c *claim) hides(other *claim) bool {
	if !c.rule.Beats(other.rule) || !other.rule.IsCause() || c.over && !other.over || other.outlasts(c) {
		return false
	}
	volumes := func(c *claim) []string {
		return slices.Concat(mapped(c.problems, func(t *problem) []string { return t.volumes })...)
	}
	ours, theirs := volumes(c), volumes(other)
	return agree(c.node, other.node) && every(other.pods, func(p *pod) bool { return c.concerns(p, p.Node) }) &&
		(len(ours) == 0 || every(theirs, func(v string) bool { return slices.Contains(ours, v) }))
}

// outlasts reports whether the claim's messages go on long after the last of another's.
func (c *claim) outlasts(other *claim) bool {
	return len(other.problems) > 0 && slices.ContainsFunc(c.problems, func(t *problem) bool {
		return every(other.problems, func(earlier *problem) bool {
			gap, known := t.end.since(earlier.end)
			return known && gap > recent
		})
	})
}

// follows reports whether another claim says more of one of its pods: it is of a
// later time, gives a reason where this one has only the pods' status, or is why no node takes them.
func (c *claim) follows(other *claim) bool {
	onlyStatus := len(c.problems) > 0 && every(c.problems, (*problem).standing)
	noNode := c.rule.Stage == rule.Scheduling && other.rule.Scope == rule.NodeScope && !other.over
	return other.rule.IsCause() && (other.outlasts(c) || onlyStatus && other.rule.Beats(c.rule) || noNode) &&
		slices.ContainsFunc(c.pods, func(p *pod) bool { _, hurt := other.hurts[p]; return hurt })
}
