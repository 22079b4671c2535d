package diagnose

import (
	"cmp"
	"slices"

	"github.com/podstall/podstall/reports/diagnose/internal/rule"
)

// An analyzer makes the claims of one kind. It changes no fact, and sees no other's claims.
type analyzer func(*facts) []*claim

// analyzers may run in any order.
func analyzers() []analyzer {
	return []analyzer{
		findDeletions, findErrors, findGates, findKubelet, findNeighbours, findOperator, findProbes, findPulls,
		findRefetches, findResets, findRetries, findServer, findStale, findUnknown,
	}
}

// A basis is the kind of evidence for a claim, from the most direct to the least.
// A wait goes to the most direct claim on it, and claims of one basis may share it.
type basis int

const (
	// byError is a message that names the cause.
	byError basis = iota
	// byPhase is time in a phase that one component owns.
	byPhase
	// byRefusal and byCounters are a component's own figures, which fit the wait.
	byRefusal
	byCounters
	// byState is a pod's state alone. It and the rest take only waits that need a cause.
	byState
	byCircumstance
	byNothing
	bySymptom
)

// A claim is an analyzer's case for one cause, before the ranking has weighed it.
type claim struct {
	rule  *rule.Rule
	basis basis
	// subject tells apart claims of one cause on one node.
	node, subject string
	waits         []wait
	// seconds is the most that it accounts for in one pod's wait, or zero for the longest of its waits.
	// If bounded, it must be a material part of the longest wait that is left to it.
	seconds float64
	bounded bool
	// problems are the messages that it rests on.
	problems []*problem
	lastSeen moment
	// over is set when its waits have ended, and past when it is only history.
	over, past bool
	// A standalone claim holds without a wait. A fallback holds only if no more direct claim does.
	standalone, fallback bool
	estimate             bool
	// sentences names the template that words its figures, of whichever type that reads.
	sentences string
	figures   any

	// The ranking sets the rest. symptoms are the messages that it explains, and harm ranks it.
	pods     []*pod
	hurts    map[*pod]float64
	symptoms []*problem
	harm     float64
	timed    bool
}

// A wait is the part of a pod's wait that is claimed.
type wait struct {
	*pod
	stage rule.Stage
	// seconds is zero if it is not known. needs is how much of a timed wait must be left for the claim to hold.
	seconds, needs float64
	extent         extent
}

// An extent is how much of a pod's wait a claim takes from less direct ones.
type extent int

const (
	// partial takes its seconds, whole takes its half of the wait, and shared takes nothing.
	partial extent = iota
	whole
	shared
)

// claim begins one for the rule of a name, with the sentences of that name if there are any.
func (f *facts) claim(name string, b basis, node string) *claim {
	return &claim{rule: f.rules.Named(name), basis: b, node: node, sentences: name}
}

func (c *claim) words(sentences string, figures any) *claim {
	c.sentences, c.figures = sentences, figures
	return c
}

// on claims the whole half of some pods' waits in which a stage lies.
func (c *claim) on(stage rule.Stage, pods []*pod) *claim {
	for _, p := range pods {
		c.waits = append(c.waits, wait{pod: p, stage: stage, seconds: p.waitIn(halfOf(stage)), extent: whole})
	}
	return c
}

// onStarts claims the starts that a node's counters fit.
func (f *facts) onStarts(c *claim, pods []*pod, seconds float64) *claim {
	c.on(rule.Volumes, pods).seconds = min(seconds, cmp.Or(longestStart(pods), seconds))
	for i := range c.waits {
		c.waits[i].needs = slowAfter
	}
	c.standalone = !f.allPods
	return c
}

func (c *claim) see(at moment) {
	if at.after(c.lastSeen) {
		c.lastSeen = at
	}
}

// concerns reports whether the claim may be about a pod, which may be unknown, on a node.
func (c *claim) concerns(p *pod, node string) bool {
	if _, hurt := c.hurts[p]; !agree(c.node, node) {
		return false
	} else if hurt || p == nil || !p.named() || c.rule.Scope == rule.NodeScope {
		return true
	}
	return !slices.ContainsFunc(c.pods, (*pod).named)
}
