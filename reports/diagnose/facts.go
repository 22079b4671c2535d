// Package diagnose names the component and the cause of slow or stuck pods, from a
// stored trial, a look at a live cluster, or files as people paste them.
//
//	files -> observations -> facts -> analyzers -> ranking -> words
//
// Package read makes the observations. Every source gives the same facts, which never
// hold a scenario or its injected fault. Each analyzer is a file find_*.go, and makes
// claims on the pods' waits. rank.go decides between them, and rules/ has the words.
//
// The fields and methods that are exported on unexported types are those that the
// sentences in rules/ read.
package diagnose

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strconv"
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

// facts are all that the analyzers see. Nothing changes them after finish.
type facts struct {
	rules   *rule.Set
	matcher *rule.Matcher
	// Trial is set for one of podstall's own, which holds all that can be collected.
	Trial *results.Trial
	spans [][]phase.Span
	// Saturated is set when other work competed for the machine.
	Saturated bool
	// allPods is set when the state of every pod is known: in a trial, a live look or a
	// cluster's bundle. The states then decide what is unwell, and messages only explain.
	allPods bool
	// focused is set when the input is about a few pods, whose slow start matters even if it has ended.
	focused bool
	// listed holds the namespaces of the pods whose state is known.
	listed map[string]bool
	// end is the last time in the evidence.
	end lastTimes

	// pods holds those of each name, as pasted text seldom gives the namespace.
	pods  map[string][]*pod
	nodes map[string]*node
	// everyPod holds the same in the order first seen.
	everyPod []*pod
	// waiting holds the pods that waited, longest first, and onNode the same by node.
	waiting []*pod
	onNode  map[string][]*pod
	// byUID names a trial's stuck pods, for the lines that give nothing else.
	byUID map[string]read.Ref
	// formerly holds the pods whose names came only after some of their events.
	formerly map[string]*pod

	// removed holds the UIDs of the pods that a kubelet has cleaned up after, and the names of those that were deleted.
	removed map[string]bool
	// controlPlane has only the extent of its logs, whose time zone may differ from a node's.
	controlPlane node

	table problemTable
	// problems holds those of the table, longest first, and atNode the same by node.
	problems []*problem
	atNode   map[string][]*problem
	pulls    pulls
	// messages counts those read, which orders the ones that have no time. bare counts those of no known form.
	messages, bare, events int
	// doubtful is set by a sign of a problem that is too slight to be a finding.
	doubtful bool
	// input holds what the files show besides their messages, and the notes on all that was read.
	input read.Input
	// secrets is how many a post says that a pod has.
	secrets int
	// Server is the API server's work during the evidence, if it is known.
	Server    *results.APIServerSample
	processes []results.Process
	Operator  operatorFacts
}

func newFacts(rules *rule.Set) *facts {
	f := &facts{
		rules: rules, matcher: rules.Matcher(), listed: map[string]bool{}, removed: map[string]bool{},
		pods: map[string][]*pod{}, nodes: map[string]*node{}, onNode: map[string][]*pod{}, formerly: map[string]*pod{},
		table:  problemTable{byKey: map[problemKey]*problem{}, total: map[*rule.Rule]int{}},
		atNode: map[string][]*problem{}, pulls: pulls{}, Operator: operatorFacts{holds: map[holdKey]*hold{}},
	}
	f.input = read.Input{Visit: f.addMessage, Matcher: rules.Matcher()}
	return f
}

// finish works out what follows from all that was added.
func (f *facts) finish() *facts {
	const fewPods, fewEvents = 3, 75
	f.problems = f.table.sorted()
	f.attachProblems()
	wholeNode := func(n *node) bool { return n.WholeLog() && (n.collected || len(f.pods) > 1) }
	f.focused = !f.allPods && len(where(f.everyPod, (*pod).named)) <= fewPods && f.events <= fewEvents &&
		!slices.ContainsFunc(inOrder(f.nodes), wholeNode)
	// The control plane says little, so other logs show better how long it has been quiet.
	f.controlPlane.logEnd = f.end
	f.waiting = longestFirst(f.everyPod)
	for _, p := range f.waiting {
		f.onNode[p.Node] = append(f.onNode[p.Node], p)
		f.Operator.addRecords(p)
	}
	for _, n := range f.nodes {
		f.measure(n)
	}
	f.addOutages()
	f.judgeProblems()
	return f
}

// HasEvents reports whether any were given.
func (f *facts) HasEvents() bool { return f.events > 0 }

// declaredOutages returns the trial's, if there is a trial.
func (f *facts) declaredOutages() []results.Outage { return orZero(f.Trial).Outages }

// reproduced reports whether there is a trial, and its symptom showed.
func (f *facts) reproduced() bool { return f.Trial != nil && orZero(f.Trial.Reproduced) }

var statedSecrets = regexp.MustCompile(`(?:^|[\s~(])(\d{1,4})\+? (?:[a-z0-9]+ )?secrets\b`)

// addMessage takes a message from any source, and reports whether it meant anything.
func (f *facts) addMessage(m *read.Message) bool {
	f.messages++
	f.end.add(m)
	if m.Form == read.Bare {
		if f.bare++; strings.Contains(m.Text, " secrets") && statedSecrets.MatchString(m.Text) {
			f.secrets, _ = strconv.Atoi(statedSecrets.FindStringSubmatch(m.Text)[1]) // It has only digits.
		}
	}
	if line := m.Operator(); line != nil {
		f.Operator.add(line, m.Line())
		return true
	}
	switch m.Form {
	case read.Log:
		f.addLine(m)
	case read.Event:
		if f.events++; m.Reason == "SuccessfulDelete" {
			f.remove(m.Deleted())
		}
	}
	if t, ok := m.Throttle(); ok {
		if m.Speaker != read.ControlPlane {
			f.requestsOf(m).Throttled.add(m, t)
		}
		return true
	}
	if t, ok := m.Trace(); ok {
		f.requestsOf(m).Lists.add(m, t)
		return true
	}
	match, ok := m.Match(f.matcher)
	if !ok && m.Warning {
		match, ok = rule.Match{Rule: f.rules.Named(unknown), Message: &rule.Message{}, Subject: m.Reason}, true
	}
	// A rule may also be about a step, such as one that took long.
	stepped := f.addProgress(m)
	if ok {
		f.addProblem(m, match)
	}
	return ok || stepped
}

// addEvidence takes what the components said of themselves.
func (f *facts) addEvidence(e *results.Evidence) {
	for _, k := range e.Kubelets {
		n := f.node(k.Node)
		n.Kubelet = k
		if len(k.Samples) > 1 {
			n.Work = new(measure.KubeletChange(k.Samples))
			n.restarted = measure.Restarted(k.Samples[0].Born, k.Samples[len(k.Samples)-1].Born)
		}
	}
	if work := measure.ServerChange(f.declaredOutages(), e); work.At > 0 {
		f.Server = &work
	}
	f.processes = e.Processes
	f.see(read.Seconds(e.Surveyed))
}

// see takes a time that the evidence is known to reach.
func (f *facts) see(at float64) {
	f.end.see(at)
	f.Operator.see(at)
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

func every[T any](items []T, holds func(T) bool) bool {
	return !slices.ContainsFunc(items, func(v T) bool { return !holds(v) })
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
