package diagnose

import (
	"cmp"

	"github.com/podstall/podstall/harness/measure"
	"github.com/podstall/podstall/reports/diagnose/internal/rule"
)

// findUnknown claims every wait and every symptom, so that those which no cause explains are still reported.
func findUnknown(f *facts) []*claim {
	onNode, warned := map[string]*claim{}, map[*pod]bool{}
	start := func(node string) *claim {
		if onNode[node] == nil {
			onNode[node] = f.claim("unknown-start", byNothing, node)
			onNode[node].standalone = !f.allPods
		}
		return onNode[node]
	}
	for _, t := range f.problems {
		// Where the wait is known, any error of a pod that waited is worth quoting.
		quoted := t.state >= ended || t.timed && (t.rule.Name != unknown || t.pod != nil && t.pod.Wait() > 0)
		if t.rule.Cause == rule.Symptom && quoted {
			c := start(t.node)
			c.problems, warned[t.pod] = append(c.problems, t), warned[t.pod] || t.pod != nil && t.node == t.pod.Node
		}
	}
	unplaced, unready := f.claim("unknown-scheduling", byNothing, ""), f.claim("unknown-readiness", byNothing, "")
	for _, p := range f.waiting {
		before, after := start(p.Node), unready
		if warned[p] {
			after = before
		} else if p.forAdmission+p.forNode > p.forStart || !p.timed && !p.hasNode() {
			before = unplaced
		}
		if before.on(rule.Anywhere, []*pod{p}); !p.Terminating && p.stuckIn(afterStart) {
			after.on(rule.Readiness, []*pod{p})
		}
	}
	claims := append(inOrder(onNode), unready, unplaced)
	fallback := func(name, node string) {
		c := f.claim(name, bySymptom, node)
		c.fallback, claims = true, append(claims, c)
	}
	for _, n := range inOrder(f.nodes) {
		slowLists := n.Lists.Count >= fewRequests && n.logEnd.since(n.queued.at) <= recent
		if !f.allPods && (n.SlowRequests() || slowLists) {
			fallback("unknown-requests", n.Node)
		}
	}
	if f.reproduced() {
		fallback("unknown-symptom", "")
	}
	return claims
}

// Waiting returns the pod that waited longest, or nil.
func (f *facts) Waiting() *pod { return cmp.Or(few(f.waiting)...) }

// Lines quotes the messages about a pod.
func (f *facts) Lines(p *pod) []string {
	own := where(f.problems, func(t *problem) bool { return p != nil && t.pod == p && t.rule.Cause != rule.Harmless })
	return mapped(own, (*problem).quote)
}

// A cpuUse is a component's use of CPU.
type cpuUse struct {
	Component, Machine string
	Cores              float64
}

// Busiest returns the components that used much CPU while a pod started.
func (f *facts) Busiest(waiting *pod) (busy []cpuUse) {
	for _, p := range f.processes {
		used := measure.NewSeries(f.declaredOutages(), p.Machine, p.Component).AddAll(p.CPUSeconds)
		if cores, ok := rate(used, waiting.placed, waiting.placed+waiting.forStart); ok && cores >= busyCores/2 {
			busy = append(busy, cpuUse{p.Component, p.Machine, cores})
		}
	}
	return few(busy)
}

// Gated reports whether a controller has a part in the pod's readiness.
func (p *pod) Gated() bool { return p.Gates != nil || p.Progress != nil }
