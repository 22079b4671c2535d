package diagnose

import (
	"maps"
	"slices"

	"github.com/podstall/podstall/reports/diagnose/internal/rule"
	"github.com/podstall/podstall/reports/diagnose/read"
)

// puzzling reports whether a half of a pod's wait needs a cause, and has none.
func (q *analysis) puzzling(p *pod, h half) bool {
	wait, stuck := p.waitIn(h), p.stuckIn(h)
	if h == toStart {
		wait -= p.accounted + p.accountedEarly
	}
	// A running pod that became ready in the end waited for its own probes or gates.
	if p.explained[h] || !(stuck && (p.overdue || p.wait() == 0) || wait >= puzzlingAfter && (stuck || h == toStart)) {
		return false
	}
	// A message that names no pod is most likely about the one that was pasted with it.
	return q.timed || !q.has(func(d *draft) bool {
		sameHalf := halfOf(d.rule.Stage) == h || d.rule.Stage == rule.Readiness && p.Reason != "Pending" && p.Reason != "ContainerCreating"
		return !d.over && d.rule.IsCause() && sameHalf && (len(d.troubles) > 0 || d.rule.Name == slowPull) && d.concerns(p, p.Node)
	})
}

// operated reports whether the evidence has a kopf operator at work on a pod.
// What holds that up is the cause, and its gate or finalizer only the symptom.
func (q *analysis) operated(p *pod) bool { return p.Progress != nil || q.operator.logged }

// shutGates names the controller's part in a pod that runs and is not ready.
func (q *analysis) shutGates() {
	pods := where(q.waiting, func(p *pod) bool {
		return !p.Terminating && p.Gates != nil && !q.operated(p) && q.puzzling(p, afterStart)
	})
	if len(pods) > 0 && !q.found(gateShut) {
		d := q.find(gateShut, "", pods[0].waitIn(afterStart))
		d.explain(afterStart, pods)
		q.describeGates(d)
	}
}

// deletions names the pods that will not go.
func (q *analysis) deletions() {
	pods := where(q.waiting, func(p *pod) bool {
		// A deletion that ended may have only taken its grace period, so it is named last of all.
		return p.Terminating && (q.puzzling(p, afterStart) || !p.stuck && len(q.drafts) == 0)
	})
	if len(pods) > 0 && !q.found(terminating) {
		d := q.find(terminating, "", pods[0].waitIn(afterStart))
		d.explain(afterStart, pods)
		q.describeDeletion(d)
	}
}

// covers reports whether a finding accounts for a symptom.
func (d *draft) covers(t *trouble) bool {
	if !d.rule.IsCause() || !d.concerns(t.pod, t.node) {
		return false
	}
	// A log tells of all that befalls a node, and a paste of one pod.
	return d.rule.Stage.Alike(t.rule.Stage) || !d.over && d.Component != "operator" && (t.form != read.Log || slices.Contains(d.pods, t.pod))
}

// A puzzle is the pods of one node whose start nothing explains, and their symptoms.
type puzzle struct {
	pods     []*pod
	symptoms []*trouble
}

// unexplained owns up to the waits that no cause accounts for.
func (q *analysis) unexplained() {
	strongest := 0.0
	for _, d := range q.drafts {
		strongest = max(strongest, d.Weight)
	}
	puzzles := q.looseSymptoms()
	var running, unplaced, minor []*pod
	for _, p := range q.waiting {
		z := puzzles[p.Node]
		told := slices.ContainsFunc(z.symptoms, func(t *trouble) bool { return t.pod == p })
		switch {
		case !q.puzzling(p, toStart):
			if q.trial != nil && len(q.drafts) == 0 && p.owed() >= 2*slowAfter {
				minor = append(minor, p)
			}
		case !p.stuckIn(toStart) && (q.saturated || p.waitIn(toStart)-p.accounted < strongest/2):
			minor = append(minor, p)
		case !told && (p.forAdmission+p.forNode > p.forStart || !q.timed && p.Node == "" && p.Reason == "Pending"):
			unplaced = append(unplaced, p)
		default:
			puzzles[p.Node] = puzzle{append(z.pods, p), z.symptoms}
		}
		if !told && !p.Terminating && q.puzzling(p, afterStart) {
			running = append(running, p)
		}
	}
	if q.doubtful = q.doubtful && !q.timed || len(minor) > 0; len(minor) > 0 {
		q.noteMinor(minor)
	}
	for _, node := range slices.Sorted(maps.Keys(puzzles)) {
		if z := puzzles[node]; len(z.pods) > 0 || !q.timed {
			q.describeStart(node, z)
		}
	}
	q.describeReadiness(running)
	q.describeScheduling(unplaced)
	if len(q.drafts) == 0 && q.reproduced() {
		q.describeSymptom()
	}
}

// looseSymptoms returns, by node, the signs of a delay that no finding accounts for.
func (q *analysis) looseSymptoms() map[string]puzzle {
	puzzles := map[string]puzzle{}
	symptoms := q.symptoms
	if q.timed {
		// The wait is known, so any error of a pod that waited is worth quoting.
		symptoms = where(q.all, func(t *trouble) bool {
			return t.rule.Cause == rule.Symptom && (t.rule.Name != unknown || t.pod != nil && t.pod.wait() > 0)
		})
	}
	for _, t := range symptoms {
		i := slices.IndexFunc(q.drafts, func(d *draft) bool { return d.covers(t) })
		switch {
		case i >= 0 && t.rule.Name != unknown:
			q.drafts[i].quote(t.line)
		case i >= 0, t.rule.Name == unknown && t.form == read.Log && len(q.drafts) > 0 && !q.timed:
		default:
			puzzles[t.node] = puzzle{symptoms: append(puzzles[t.node].symptoms, t)}
		}
	}
	for _, n := range q.nodes {
		accounted := q.has(func(d *draft) bool { return d.rule.Stage.Alike(rule.Volumes) && d.concerns(nil, n.Node) })
		if _, known := puzzles[n.Node]; !q.timed && !known && !accounted && (n.slowRequests() || n.lists.count >= fewRequests) {
			puzzles[n.Node] = puzzle{}
		}
	}
	return puzzles
}

// telling returns the symptom that says most: a known one, and of those one that outranks the rest.
func (z puzzle) telling() (best *trouble) {
	for _, t := range z.symptoms {
		if best == nil || best.rule.Name == unknown && t.rule.Name != unknown || t.rule.Beats(best.rule) {
			best = t
		}
	}
	return best
}
