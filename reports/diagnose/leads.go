package diagnose

import (
	"slices"

	"github.com/podstall/podstall/reports/diagnose/finding"
	"github.com/podstall/podstall/reports/diagnose/internal/rule"
)

// leads returns the public bugs that the messages and a version in the input fit.
func (q *analysis) leads() (leads []finding.Lead) {
	if q.timed && len(q.drafts) == 0 {
		return nil
	}
	versions := slices.Concat(q.versions, mapped(inOrder(q.nodes), func(n *node) string { return n.Version }))
	for _, r := range q.rules.All() {
		for _, bug := range r.Bugs {
			i := slices.IndexFunc(versions, bug.Releases.Include)
			listed := slices.ContainsFunc(leads, func(l finding.Lead) bool { return l.Link == bug.Link })
			if i >= 0 && !listed && q.shows(r, bug) {
				leads = append(leads, finding.Lead{
					Title: bug.Title, Link: bug.Link, Scenario: bug.Scenario,
					Affects: bug.Releases.String(), Version: plain(versions[i]),
				})
			}
		}
	}
	return leads
}

// shows reports whether the evidence has the marks of a rule's bug.
func (q *analysis) shows(r *rule.Rule, bug rule.Bug) bool {
	told := slices.ContainsFunc(q.all, func(t *trouble) bool { return t.rule == r }) || q.found(r.Name) && r.IsCause()
	return told && (bug.Match == nil ||
		slices.ContainsFunc(q.all, func(t *trouble) bool { return bug.Match.In(t.text) }) ||
		q.has(func(d *draft) bool { return d.rule == r && slices.ContainsFunc(d.Evidence, bug.Match.In) }))
}
