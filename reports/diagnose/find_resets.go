package diagnose

import (
	"github.com/podstall/podstall/reports/diagnose/internal/rule"
	"github.com/podstall/podstall/reports/diagnose/read"
)

// findResets names a kubelet that forgot, as it restarted, that its pods were ready.
func findResets(f *facts) (claims []*claim) {
	for _, n := range inOrder(f.nodes) {
		if !f.reproduced() || !n.restarted {
			continue
		}
		c := f.claim("readiness-reset", byPhase, n.Node)
		for _, t := range f.Trial.Pods {
			// A restart is a reason of the pod's own.
			p := f.findPod(read.Ref{Namespace: t.Namespace, Name: t.Name})
			if p != nil && t.Node == n.Node && orZero(t.ReadyFlips) > 0 && orZero(t.Restarts) == 0 {
				c.waits = append(c.waits, wait{pod: p, stage: rule.Readiness, seconds: 1, extent: shared})
			}
		}
		claims = append(claims, c)
	}
	return claims
}
