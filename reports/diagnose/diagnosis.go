package diagnose

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/podstall/podstall/internal/words"
	"github.com/podstall/podstall/reports/diagnose/finding"
	"github.com/podstall/podstall/reports/diagnose/internal/rule"
)

// A Diagnosis holds findings, strongest first, and none when all is well.
type Diagnosis struct {
	Findings []finding.Finding `json:"findings"`
	// History holds the causes that lasted, and have no part in the present.
	History []finding.Past `json:"history,omitempty"`
	// Notes say what could not be read, and what was seen but is no cause.
	Notes []string `json:"notes,omitempty"`
	// Leads are public bugs that the input fits.
	Leads []finding.Lead `json:"leads,omitempty"`
	// Inconclusive is set when there are no findings, and no evidence of health either.
	Inconclusive bool `json:"inconclusive,omitempty"`
	// All makes text and Markdown hold everything, and not only what fits two screens.
	All bool `json:"-"`
}

func diagnosisOf(f *facts, analyzers []analyzer) (Diagnosis, error) {
	r := rank(f, analyzers)
	findings, err := writeFindings(f, r.findings)
	if err != nil {
		return Diagnosis{}, err
	}
	d := Diagnosis{Findings: findings, Notes: slices.Concat(f.input.Notes, r.briefNotes()), Leads: f.leads(findings)}
	for _, c := range r.history {
		d.History = append(d.History, finding.Past{Cause: c.rule.Cause, LastSeen: c.lastSeen.String()})
	}
	slow := r.slowStarts()
	if len(slow) > 0 {
		note := fmt.Sprintf("%s took up to %s to start, which no component accounts for",
			words.Count(len(slow), "pod"), span(slices.Max(slow)))
		if f.Saturated {
			note += "; other work saturated the machine, so run again on a quiet one"
		}
		d.Notes = append(d.Notes, note)
	}
	d.Inconclusive = len(findings) == 0 && (len(slow) > 0 || !f.healthy())
	return d.consistent(), nil
}

// consistent keeps a cause that is found from also being ruled out, or listed as history.
func (d Diagnosis) consistent() Diagnosis {
	listed := map[finding.Cause]bool{}
	for _, f := range d.Findings {
		listed[f.Cause] = true
	}
	for i, f := range d.Findings {
		d.Findings[i].RuledOut = where(f.RuledOut, func(e finding.Exclusion) bool { return !listed[e.Cause] })
	}
	d.History = where(d.History, func(p finding.Past) (first bool) {
		first, listed[p.Cause] = !listed[p.Cause], true
		return first
	})
	return d
}

// healthy reports whether anything shows that pods are well. A lack of errors does not.
func (f *facts) healthy() bool {
	if f.allPods {
		return every(f.waiting, func(p *pod) bool { return p.timed })
	}
	well := false
	for _, n := range f.nodes {
		well = well || n.ready.order > 0 || n.started.order > 0 || orZero(orZero(n.Work).Requests).Count > 0
	}
	for _, p := range f.everyPod {
		started := p.well || p.past(rule.Containers).order > 0
		// One pod's start says nothing for another, whose events break off.
		if p.Stuck || !started && p.Node != "" && f.HasEvents() {
			return false
		}
		// A container that started may never have become ready.
		well = well || p.well
	}
	return well && !f.doubtful && !f.input.Unwell
}

// slowStarts returns the unexplained times that are worth a note, and too slight for a finding.
func (r *ranking) slowStarts() (seconds []float64) {
	for _, p := range r.waiting {
		left := r.left(wait{pod: p, stage: rule.Volumes})
		worthANote := left >= reportAfter || r.Trial != nil && len(r.findings) == 0 && left >= 2*slowAfter
		if worthANote && !r.accounts[p].explained[toStart] {
			seconds = append(seconds, left)
		}
	}
	return seconds
}

// briefNotes counts the messages that may be the beginning of a problem.
func (r *ranking) briefNotes() (notes []string) {
	states := map[*rule.Rule]state{}
	for _, t := range r.problems {
		states[t.rule] = max(states[t.rule], t.state)
	}
	for _, kind := range r.rules.All() {
		found := r.has(func(c *claim) bool { return string(c.rule.Cause) == kind.Name })
		if states[kind] == brief && kind.Name != unknown && !found && !r.allPods {
			notes = append(notes, fmt.Sprintf("%s of the kind %s: too few or too brief to be a cause; "+
				"if they recur, give evidence that covers a longer time",
				words.Count(r.table.total[kind], "message"), strings.ReplaceAll(kind.Name, "-", " ")))
		}
	}
	return notes
}

// shape returns the releases and counts of a finding's pods.
func (f *facts) shape(c *claim) finding.Shape {
	pods, nodes := where(c.pods, (*pod).named), map[string]bool{c.node: true}
	for _, p := range pods {
		nodes[p.Node] = true
	}
	delete(nodes, "")
	n := f.NodeNamed(cmp.Or(c.node, orZero(cmp.Or(pods...)).Node))
	each := max(n.Uses.Pods, 1)
	return finding.Shape{
		Kubernetes: cmp.Or(n.Version, orZero(f.Trial).Versions.Kubelet, soleRelease(f.input.Versions)),
		Containerd: orZero(f.Trial).Versions.Containerd, Nodes: len(nodes), Pods: len(pods),
		Secrets: cmp.Or(f.secrets, n.Uses.Objects/each), Claims: n.Uses.Claims / each,
	}
}
