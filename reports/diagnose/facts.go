// Package diagnose names the component and the cause of slow or stuck pods, from a
// stored trial, a look at a live namespace, or files as people paste them.
//
// All three are first reduced to the same facts, which never hold a scenario or
// its injected fault. Analyzers then draw findings from those. Package read parses
// the text, and rules/ holds each cause's messages and advice. The files named
// words*.go hold the sentences and decide nothing.
package diagnose

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/podstall/podstall/harness/measure"
	"github.com/podstall/podstall/harness/results"
	"github.com/podstall/podstall/reports/diagnose/internal/rule"
	"github.com/podstall/podstall/reports/diagnose/phase"
	"github.com/podstall/podstall/reports/diagnose/read"
)

// The tables that grow with a log are bounded, so that one of any size fits in memory.
const (
	// maxNodes is the most that Kubernetes supports.
	maxNodes   = 5_000
	maxEntries = 10_000
)

// facts are all that the analyzers see, whatever the source.
type facts struct {
	rules   *rule.Set
	matcher *rule.Matcher
	// timed is set when the pods' waits are known: in a trial or a live
	// namespace. A cause must then account for a wait. Without it, the evidence
	// has to show a delay by itself.
	timed bool
	// trial is set for one of podstall's own, which holds all that can be collected.
	trial *results.Trial
	spans [][]phase.Span
	// saturated is set when other work competed for the machine.
	saturated bool

	// pods holds those of each name, as pasted text seldom gives the namespace.
	pods  map[string][]*pod
	nodes map[string]*node
	// everyPod holds the same in the order first seen.
	everyPod []*pod
	// byUID names a trial's stuck pods, for the lines that give nothing else.
	byUID map[string]read.Ref
	// formerly holds the pods whose names came only after some of their events.
	formerly map[string]*pod
	troubles troubles
	pulls    pulls
	// messages counts those read, which orders the ones that have no time.
	messages  int
	hasEvents bool
	// doubtful is set by a sign of trouble that is too slight to be a finding.
	doubtful bool
	// existing holds the objects that are shown to exist, and versions the releases named.
	existing []read.Object
	versions []string
	// server is the API server's work during the evidence, if it is known.
	server    *results.APIServerSample
	processes []results.Process
	operator  operatorFacts
	notes     []string
}

func newFacts(rules *rule.Set) *facts {
	return &facts{
		rules: rules, matcher: rules.Matcher(), pods: map[string][]*pod{}, nodes: map[string]*node{},
		formerly: map[string]*pod{}, pulls: pulls{},
		troubles: troubles{byKey: map[troubleKey]*trouble{}, total: map[*rule.Rule]int{}},
	}
}

// declaredOutages returns the trial's, if there is a trial.
func (f *facts) declaredOutages() []results.Outage { return orZero(f.trial).Outages }

// reproduced reports whether there is a trial, and its symptom showed.
func (f *facts) reproduced() bool { return f.trial != nil && orZero(f.trial.Reproduced) }

func (f *facts) note(text string) {
	if !slices.Contains(f.notes, text) {
		f.notes = append(f.notes, text)
	}
}

// addMessage takes a message from any source, and reports whether it meant anything.
func (f *facts) addMessage(m *read.Message) bool {
	f.messages++
	if line, ok := m.Operator(); ok {
		f.operator.add(line, m.Line())
		return true
	}
	f.hasEvents = f.hasEvents || m.Form == read.Event
	if m.Form == read.Log && !m.FromControlPlane() {
		f.node(m.Node).addLine(m)
	}
	if t, ok := m.Throttle(); ok {
		if !m.FromControlPlane() {
			f.node(m.Node).throttled.add(m, t)
		}
		return true
	}
	if t, ok := m.Trace(); ok {
		f.node(m.Node).lists.add(m, t)
		return true
	}
	if match, ok := f.matcher.Find(m.Body(), m.Unbroken); ok {
		// A rule may be about a step, such as one that took long.
		f.addProgress(m)
		f.addTrouble(m, match)
		return true
	}
	if m.Warning {
		f.addTrouble(m, rule.Match{Rule: f.rules.Named(unknown), Message: &rule.Message{}, Subject: m.Reason})
		return true
	}
	return f.addProgress(m)
}

// addEvidence takes what the components said of themselves.
func (f *facts) addEvidence(e *results.Evidence) {
	for _, k := range e.Kubelets {
		n := f.node(k.Node)
		n.Kubelet = k
		if len(k.Samples) > 1 {
			n.work = new(measure.KubeletChange(k.Samples))
			n.churned = n.churned || measure.Restarted(k.Samples[0].Born, k.Samples[len(k.Samples)-1].Born)
		}
	}
	if work := measure.ServerChange(f.declaredOutages(), e); work.At > 0 {
		f.server = &work
	}
	f.processes = e.Processes
	if !e.Surveyed.IsZero() {
		f.operator.see(read.Seconds(e.Surveyed))
	}
}

func replace(old *string, with string) {
	if with != "" && with != *old {
		*old = strings.Clone(with)
	}
}

// inOrder returns a map's values by key, so that findings never vary by chance.
func inOrder[K cmp.Ordered, V any](m map[K]V) []V {
	return mapped(slices.Sorted(maps.Keys(m)), func(key K) V { return m[key] })
}

func mapped[A, B any](in []A, f func(A) B) (out []B) {
	out = slices.Grow(out, len(in))
	for _, v := range in {
		out = append(out, f(v))
	}
	return out
}

func where[T any](all []T, keep func(T) bool) (kept []T) {
	for _, v := range all {
		if keep(v) {
			kept = append(kept, v)
		}
	}
	return kept
}

func orZero[T any](p *T) (v T) {
	if p != nil {
		v = *p
	}
	return v
}

// agree reports whether two names may be the same, where either may be unknown.
func agree(a, b string) bool { return a == "" || b == "" || a == b }
