package invariant

import (
	"slices"

	"github.com/podstall/podstall/internal/words"
)

func cleanedUp() Invariant {
	return Invariant{
		Name:    "cleaned-up",
		Promise: "No container, sandbox, mount or folder outlives its pod.",
		Source:  lifecycleDocs + "#pod-termination-forced",
		Clauses: map[string]string{
			"container-runs": "A container ran on after its pod had gone",
			"sandbox-runs":   "A sandbox ran on after its pod had gone",
			"volume-stays":   "A volume stayed after its pod had gone",
			"folder-stays":   "A pod's folder stayed after the pod had gone",
		},
		check: func(p *pod) {
			if p.node != nil && p.gone != never {
				checkLeftovers(p)
			}
		},
	}
}

// checkLeftovers follows the order in which a kubelet takes a pod apart. Each part's deadline begins when
// the part before it has gone, so only the first that stays is reported.
func checkLeftovers(p *pod) {
	gone, from := happened(p.gone, "the pod went from the API"), p.gone
	_, grace := p.graces(never)
	// That a pull holds a deleted pod up is a clause of pod-ends.
	w := wait{deadline: grace + usualDeadline, pauses: slices.Concat(p.beforeStops(), p.pulls(false))}
	for _, r := range p.runs {
		if r.started != never {
			w.span, from = span{max(p.gone, r.started), r.exited}, max(from, r.exited)
			p.expect("container-runs", w, r.start(), gone, r.exit())
		}
	}
	w.deadline, w.pauses = usualDeadline, slices.Concat(p.blocked, p.pulls(false))
	for _, s := range p.sandboxes {
		w.span = span{max(from, s.started), s.exited}
		p.expect("sandbox-runs", w, gone, happened(s.exited, "its sandbox ended"))
		from = max(from, s.exited)
	}
	if p.node.Looked == nil {
		p.unchecked = true
		return
	}
	// Only a look can show that a folder has stayed, or gone.
	if len(p.Folder) == 0 {
		p.unchecked, p.pending = p.unchecked || *p.node.Looked < from, p.pending || *p.node.Looked < from
		return
	}
	for i, s := range p.Folder {
		clause := "folder-stays"
		if s.Volumes > 0 {
			clause = "volume-stays"
		}
		if w.from, w.to = max(from, s.At), s.Until; !s.Exists {
			continue
		}
		volumes := words.Count(s.Volumes, "volume")
		p.expect(clause, w, gone, happened(s.Until, "its folder was still there, with %s", volumes))
		if i == len(p.Folder)-1 && len(p.broken) == 0 {
			p.unchecked, p.pending = true, p.pending || p.due(w) != never
		}
	}
}
