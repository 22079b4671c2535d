package diagnose

import (
	"cmp"

	"github.com/podstall/podstall/reports/diagnose/internal/rule"
)

// findDeletions names the pods that stay Terminating. A deletion that ended may have
// only taken its grace period, so it is named only if nothing else is.
func findDeletions(f *facts) []*claim {
	stuck := where(f.waiting, func(p *pod) bool { return p.Terminating && p.Stuck })
	gone := where(f.waiting, func(p *pod) bool { return p.Terminating && !p.Stuck })
	claims := []*claim{
		f.claim("stuck-terminating", byState, "").on(rule.Termination, stuck),
		f.claim("deletion-slow", byCircumstance, "").on(rule.Termination, gone),
	}
	claims[1].fallback = len(gone) > 0
	return claims
}

// FailingMount quotes an error of one of a pod's volumes, if it has any.
func (f *facts) FailingMount(p *pod) string {
	fails := func(t *problem) bool { return t.pod == p && t.rule.Stage == rule.Volumes && t.rule.IsCause() }
	return orZero(cmp.Or(where(f.problems, fails)...)).line
}
