package diagnose

import (
	"cmp"
	"slices"

	"github.com/podstall/podstall/reports/diagnose/finding"
	"github.com/podstall/podstall/reports/diagnose/internal/rule"
)

// A draft is a finding that is being written.
type draft struct {
	finding.Finding
	rule *rule.Rule
	// advice holds the remedies for every release.
	advice []rule.Remedy
	// pods are those that it is about. With none, it may be about any.
	pods []*pod
	// troubles are the messages that it rests on, and over is set if they have all ended.
	troubles []*trouble
	over     bool
}

// find begins a finding, in the words of a rule.
func (q *analysis) find(name, node string, weight float64) *draft {
	r := q.rules.Named(name)
	d := &draft{rule: r, advice: r.Remedies}
	d.Finding = finding.Finding{Cause: r.Cause, Component: r.Component, Weight: weight, Evidence: []string{}}
	if node != "" {
		d.Node = d.name(node)
	}
	q.drafts = append(q.drafts, d)
	return d
}

// has reports whether any finding so far fits.
func (q *analysis) has(fits func(*draft) bool) bool { return slices.ContainsFunc(q.drafts, fits) }

func (q *analysis) found(name string) bool {
	return q.has(func(d *draft) bool { return string(d.Cause) == name })
}

// explain puts one half of some pods' waits down to the finding.
func (d *draft) explain(h half, pods []*pod) {
	for _, p := range pods {
		p.explained[h] = true
	}
	d.pods = append(d.pods, pods...)
	d.describeWaits(h, pods)
}

// concerns reports whether the finding may be about a pod, which may be unknown, on a node.
func (d *draft) concerns(p *pod, node string) bool {
	if !agree(d.Node, node) {
		return false
	}
	anonymous := !slices.ContainsFunc(d.pods, func(p *pod) bool { return p.ref().IsPod() })
	return p == nil || !p.ref().IsPod() || anonymous || d.rule.Scope == rule.NodeScope || slices.Contains(d.pods, p)
}

// hides reports whether another finding is only a consequence of this one.
func (d *draft) hides(other *draft) bool {
	if !d.rule.Beats(other.rule) || !other.rule.IsCause() || d.over && !other.over || !d.concerns(nil, other.Node) || other.outlasts(d) {
		return false
	}
	volumes := func(d *draft) []string {
		return slices.Concat(mapped(d.troubles, func(t *trouble) []string { return t.volumes })...)
	}
	ours, theirs := volumes(d), volumes(other)
	return !slices.ContainsFunc(other.pods, func(p *pod) bool { return !d.concerns(p, p.Node) }) &&
		(len(ours) == 0 || !slices.ContainsFunc(theirs, func(v string) bool { return !slices.Contains(ours, v) }))
}

// outlasts reports whether the finding's messages go on long after the last of another's.
func (d *draft) outlasts(other *draft) bool {
	return len(other.troubles) > 0 && slices.ContainsFunc(d.troubles, func(t *trouble) bool {
		return !slices.ContainsFunc(other.troubles, func(earlier *trouble) bool {
			gap, known := t.end.since(earlier.end)
			return !known || gap <= 2*podPause
		})
	})
}

// follows reports whether another finding says more of one of its pods: it is of a
// later time, or gives a reason where this one has only the pods' status.
func (d *draft) follows(other *draft) bool {
	onlyStatus := len(d.troubles) > 0 && !slices.ContainsFunc(d.troubles, func(t *trouble) bool { return !t.standing() })
	return other.rule.IsCause() && (other.outlasts(d) || onlyStatus && other.rule.Beats(d.rule)) &&
		slices.ContainsFunc(d.pods, func(p *pod) bool { return slices.Contains(other.pods, p) })
}

// ranked puts causes before what is unknown, and the longest wait first. Where
// waits are not known, what goes on comes before what has ended.
func (q *analysis) ranked() []*draft {
	shown := where(q.drafts, func(d *draft) bool {
		return !q.has(func(other *draft) bool { return other.hides(d) })
	})
	tier := func(d *draft) int {
		switch {
		case !d.rule.IsCause():
			return 2
		case !q.timed && (d.over || q.has(d.follows)):
			return 1
		}
		return 0
	}
	// Several rules may have one cause, and the strongest speaks for it.
	alreadyNamed := func(d *draft) bool {
		return d.rule.IsCause() && len(d.troubles) > 0 && slices.ContainsFunc(shown[:slices.Index(shown, d)], func(first *draft) bool {
			return first.Cause == d.Cause && first.concerns(nil, d.Node)
		})
	}
	slices.SortStableFunc(shown, func(a, b *draft) int {
		return cmp.Or(tier(a)-tier(b), cmp.Compare(b.Weight, a.Weight), len(b.pods)-len(a.pods))
	})
	shown = where(shown, func(d *draft) bool { return !alreadyNamed(d) })
	named := func(e finding.Exclusion) bool {
		return slices.ContainsFunc(shown, func(d *draft) bool { return d.Cause == e.Cause })
	}
	for _, d := range shown {
		if len(d.troubles) > 0 {
			// A rule's own exclusions hold for its pods, and would puzzle beside that cause.
			d.RuledOut = slices.DeleteFunc(d.RuledOut, named)
		}
	}
	return shown
}
