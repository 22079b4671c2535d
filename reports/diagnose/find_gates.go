package diagnose

import "github.com/podstall/podstall/reports/diagnose/internal/rule"

// findGates names the controller's part in a pod that runs and is not ready.
func findGates(f *facts) []*claim {
	pods := where(f.waiting, func(p *pod) bool { return !p.Terminating && p.Gates != nil && !f.operated(p) })
	return []*claim{f.claim(gateShut, byState, "").on(rule.Readiness, pods)}
}
