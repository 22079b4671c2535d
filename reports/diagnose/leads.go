package diagnose

import (
	"slices"

	"github.com/podstall/podstall/reports/diagnose/finding"
	"github.com/podstall/podstall/reports/diagnose/internal/rule"
)

// leads returns the public bugs that the messages and a version in the input fit.
func (f *facts) leads(found []finding.Finding) (leads []finding.Lead) {
	if f.allPods && len(found) == 0 {
		return nil
	}
	versions := slices.Concat(f.input.Versions, mapped(inOrder(f.nodes), func(n *node) string { return n.Version }))
	for _, r := range f.rules.All() {
		for _, bug := range r.Bugs {
			i := slices.IndexFunc(versions, bug.Releases.Include)
			listed := slices.ContainsFunc(leads, func(l finding.Lead) bool { return l.Link == bug.Link })
			if i >= 0 && !listed && f.shows(r, bug, found) {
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
func (f *facts) shows(r *rule.Rule, bug rule.Bug, found []finding.Finding) bool {
	problems := where(f.problems, func(t *problem) bool { return f.Trial != nil || !f.allPods || t.state >= ended })
	found = where(found, func(d finding.Finding) bool { return string(d.Cause) == r.Name })
	evidence := slices.Concat(mapped(found, func(d finding.Finding) []string { return d.Evidence })...)
	told := len(found) > 0 || slices.ContainsFunc(problems, func(t *problem) bool { return t.rule == r })
	return told && (bug.Match == nil || slices.ContainsFunc(evidence, bug.Match.In) ||
		slices.ContainsFunc(problems, func(t *problem) bool { return bug.Match.In(t.text) }))
}
