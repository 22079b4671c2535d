package diagnose

import (
	"github.com/podstall/podstall/reports/diagnose/internal/rule"
	"github.com/podstall/podstall/reports/diagnose/read"
)

// findResets names what turned well pods unready: a node that was not ready, or a kubelet
// that forgot, as it restarted, that they were ready.
func findResets(f *facts) (claims []*claim) {
	if !f.reproduced() {
		return nil
	}
	for _, n := range inOrder(f.nodes) {
		lost, reset := f.claim("node-not-ready", byPhase, n.Node), f.claim("readiness-reset", byPhase, n.Node)
		for _, t := range f.Trial.Pods {
			// A restart is a reason of the pod's own.
			p := f.findPod(read.Ref{Namespace: t.Namespace, Name: t.Name})
			if p == nil || t.Node != n.Node || orZero(t.ReadyFlips) == 0 || orZero(t.Restarts) > 0 {
				continue
			}
			flip := wait{pod: p, stage: rule.Readiness, seconds: 1, extent: shared}
			if p.lostNode {
				lost.waits = append(lost.waits, flip)
			} else if n.restarted {
				reset.waits = append(reset.waits, flip)
			}
		}
		claims = append(claims, lost, reset)
	}
	return claims
}
