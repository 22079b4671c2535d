package diagnose

import (
	"github.com/podstall/podstall/reports/diagnose/internal/rule"
	"github.com/podstall/podstall/reports/diagnose/phase"
)

// findProbes names probes that pass late, or that a pod's state shows not to pass.
// During an outage they may only have been reported late.
func findProbes(f *facts) []*claim {
	// A probe with the default period of 10 s may take that long to notice a program that is up.
	const slowProbe = 15
	c := f.claim("probe-slow", byPhase, "")
	for _, p := range f.waiting {
		seconds, needs := phase.Time(p.spans, phase.Probes), max(slowProbe, material*p.Wait())
		if seconds >= needs && !p.Stuck && len(f.declaredOutages()) == 0 {
			c.waits = append(c.waits, wait{pod: p, stage: rule.Readiness, seconds: seconds, needs: needs})
		}
	}
	failing := where(f.waiting, func(p *pod) bool {
		return p.probing && !p.Terminating && (p.Age == 0 || p.Age >= longestPeriod)
	})
	return []*claim{c, f.claim("probe-failing", byState, "").on(rule.Readiness, failing)}
}
