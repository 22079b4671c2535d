package diagnose

import (
	"cmp"
	"slices"
	"strings"

	"github.com/podstall/podstall/reports/diagnose/finding"
	"github.com/podstall/podstall/reports/diagnose/internal/rule"
	"github.com/podstall/podstall/reports/diagnose/phase"
	"github.com/podstall/podstall/reports/diagnose/starter"
)

const (
	// slowAfter is Kubernetes' own objective for a pod's start. No shorter wait
	// needs a cause.
	slowAfter = 5
	// puzzlingAfter is the wait that is reported even though nothing explains it.
	// A busy machine alone can make shorter ones.
	puzzlingAfter = 30
	// material is the least share of a wait that a cause must account for: less
	// could be removed without anyone noticing.
	material = 0.25
)

// A Diagnosis holds findings, strongest first, and none when all is well.
type Diagnosis struct {
	Findings []finding.Finding `json:"findings"`
	// Notes say what could not be read, and what was seen but is no cause.
	Notes []string `json:"notes,omitempty"`
	// Leads are public bugs that the input fits.
	Leads []finding.Lead `json:"leads,omitempty"`
	// Inconclusive is set when there are no findings, and no evidence of health either.
	Inconclusive bool `json:"inconclusive,omitempty"`
}

// An analyzer adds the findings of one kind, and marks the waits that they explain.
type analyzer func(*analysis)

// analyzers go from the most direct evidence to the least, and each sees only
// the waits that the earlier ones left unexplained. That is no ranking: findings
// are ordered by their weights.
func analyzers() []analyzer {
	return []analyzer{
		(*analysis).outages,
		(*analysis).messages,
		(*analysis).slowPulls,
		(*analysis).slowNeighbours,
		(*analysis).serverAnswers,
		(*analysis).kubelets,
		(*analysis).operators,
		(*analysis).shutGates,
		(*analysis).staleObjects,
		(*analysis).readinessResets,
		(*analysis).deletions,
		(*analysis).refetches,
		(*analysis).unexplained,
	}
}

// An analysis is the analyzers at work on some facts.
type analysis struct {
	*facts
	// waiting holds the pods that waited, longest first, and onNode the same by node.
	waiting []*pod
	onNode  map[string][]*pod
	// all holds the troubles, longest first, and atNode the same by node.
	all    []*trouble
	atNode map[string][]*trouble
	// symptoms are the troubles that show a delay, and not its cause.
	symptoms []*trouble
	drafts   []*draft
}

func analyze(f *facts) *analysis {
	q := &analysis{facts: f, all: f.troubles.sorted(), onNode: map[string][]*pod{}, atNode: map[string][]*trouble{}}
	f.followStories(q.all)
	for _, t := range q.all {
		q.atNode[t.node] = append(q.atNode[t.node], t)
	}
	q.waiting = longestFirst(f.everyPod)
	for _, p := range q.waiting {
		q.onNode[p.Node] = append(q.onNode[p.Node], p)
	}
	for _, analyze := range analyzers() {
		analyze(q)
	}
	return q
}

// longestFirst returns the pods that waited.
func longestFirst(pods []*pod) []*pod {
	waiting := where(pods, func(p *pod) bool { return p.stuck || p.wait() > 0 })
	slices.SortFunc(waiting, func(a, b *pod) int {
		if longer := cmp.Compare(b.wait(), a.wait()); longer != 0 {
			return longer
		}
		return cmp.Or(strings.Compare(a.Name, b.Name), strings.Compare(a.Namespace, b.Namespace))
	})
	return waiting
}

func (q *analysis) result() Diagnosis {
	r := Diagnosis{Findings: []finding.Finding{}, Notes: q.notes, Leads: q.leads()}
	r.Inconclusive = len(q.drafts) == 0 && !q.healthy()
	for _, d := range q.ranked() {
		d.Remedies = q.remedies(d.advice, d.Node)
		d.Repeat = starter.Command(d.Cause)
		r.Findings = append(r.Findings, d.Finding)
	}
	return r
}

// healthy reports whether anything shows that pods are well. A lack of errors does not.
func (q *analysis) healthy() bool {
	if q.timed {
		return !q.doubtful
	}
	well := false
	for _, n := range q.nodes {
		well = well || n.ready.order > 0 || n.started.order > 0 || orZero(orZero(n.work).Requests).Count > 0
	}
	for _, p := range q.everyPod {
		started := p.well || p.past(rule.Containers).order > 0
		// One pod's start says nothing for another, whose story breaks off.
		if p.stuck || !started && p.Node != "" && q.hasEvents {
			return false
		}
		// A container that started may never have become ready.
		well = well || p.well
	}
	return well && !q.doubtful
}

// starting returns the pods whose start a node delayed, for no reason found yet.
func (q *analysis) starting(node string) []*pod {
	pods := q.onNode[node]
	if node == "" {
		pods = q.waiting
	}
	return where(pods, func(p *pod) bool {
		if q.timed {
			return !p.explained[toStart] && p.owed() >= slowAfter
		}
		return !p.explained[toStart] && p.stuckIn(toStart) && (p.Node != "" || p.Reason != "Pending")
	})
}

func slowest(pods []*pod) *pod {
	return slices.MaxFunc(pods, func(a, b *pod) int { return cmp.Compare(a.owed(), b.owed()) })
}

func longestStart(pods []*pod) (seconds float64) {
	for _, p := range pods {
		seconds = max(seconds, p.owed())
	}
	return seconds
}

// longestFetch is the most that some pods can have waited for the API server.
// Volumes are set up side by side, so another cause may account for the same time.
func longestFetch(pods []*pod) (seconds float64) {
	for _, p := range pods {
		if p.forStart > seconds {
			seconds = max(seconds, p.owed(), min(phase.Time(p.spans, phase.Volumes), p.forStart))
		}
	}
	return seconds
}
