package diagnose

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/podstall/podstall/harness/results"
)

// The tables that grow with the input are bounded, so that a log of any size
// fits in memory.
const (
	maxPods    = 200_000
	maxNodes   = 5_000
	maxEntries = 10_000
	maxQuote   = 400
)

// facts are all that the rules see, whatever the source.
type facts struct {
	// timed is set when the pods' waits are known: in a trial or a live
	// namespace. A cause must then account for a wait. Without it, the evidence
	// has to show a delay by itself.
	timed bool
	// saturated is set when other work competed for the machine.
	saturated bool

	// pods holds those that waited, by name. Pasted text seldom has more to go by.
	pods     map[string]*pod
	nodes    map[string]*node
	troubles troubles
	// server is the API server's work during the evidence, if it is known.
	server    *results.APIServerSample
	processes []results.Process
	operator  operatorFacts
	notes     []string
}

// A pod is one that waited.
type pod struct {
	results.WaitingPod
	// stuck is set when it still waited where the evidence ends. Age is then its
	// wait, or zero if that is not known.
	stuck bool
	// overdue is set when a trial gave up on it.
	overdue bool
	uid     string
	// These split a timed wait: for a node, from then until its containers ran,
	// and from then until it was ready.
	forNode, forStart, forReady float64
	// placed is when it got its node, in seconds from the launch.
	placed float64
	// line quotes what was pasted of it.
	line string
	// explained holds, for each half of its wait, whether a finding accounts for it.
	explained [2]bool
}

func (p *pod) wait() float64 {
	if p.Terminating {
		return p.Age
	}
	return cmp.Or(p.forNode+p.forStart+p.forReady, p.Age)
}

// A half is the wait until a pod's containers run, or the wait from then on: for
// readiness, or for its removal. Different components own the two.
type half int

const (
	toStart half = iota
	afterStart
)

// stuckIn reports whether the pod was in a half when the evidence ended.
func (p *pod) stuckIn(h half) bool {
	// A record with no status beside it is all that was pasted of a pod.
	started := p.Running || p.Terminating || p.Progress != nil && p.Reason == "" && p.forNode+p.forStart == 0
	return p.stuck && started == (h == afterStart)
}

// waitIn is the part of the wait that lies in a half, as far as that is known.
func (p *pod) waitIn(h half) float64 {
	switch {
	case p.Terminating && h == afterStart:
		return p.Age
	case p.forNode+p.forStart+p.forReady > 0:
		return [...]float64{p.forNode + p.forStart, p.forReady}[h]
	case p.stuckIn(h):
		return p.Age
	}
	return 0
}

// A node is a kubelet. The one without a name takes evidence that names none.
type node struct {
	results.Kubelet
	// work is what its counters grew by. At is the time covered, or zero if the
	// counters run from a start that is not known.
	work *results.KubeletSample
	// live is set when work covers a moment of the wait, not all of it.
	live bool
	// churned is set when pods left or the kubelet restarted, which makes it
	// fetch objects again with good reason.
	churned bool
	// logged is set when its log was read, and logEnd is the last time in that.
	logged    bool
	logEnd    float64
	throttled throttleLines
	lists     listTraces
}

func (f *facts) pod(name string) *pod {
	p := f.pods[name]
	if p != nil {
		return p
	}
	p = &pod{WaitingPod: results.WaitingPod{Name: strings.Clone(name)}}
	if f.pods == nil {
		f.pods = map[string]*pod{}
	}
	if f.timed || len(f.pods) < maxPods {
		f.pods[p.Name] = p
	}
	return p
}

func (f *facts) node(name string) *node {
	if n := f.nodes[name]; n != nil {
		return n
	}
	if f.nodes == nil {
		f.nodes = map[string]*node{}
	}
	if len(f.nodes) >= maxNodes && name != "" {
		return f.node("")
	}
	n := &node{Kubelet: results.Kubelet{Node: strings.Clone(name)}}
	f.nodes[n.Node] = n
	return n
}

func (f *facts) note(text string) {
	if !slices.Contains(f.notes, text) {
		f.notes = append(f.notes, text)
	}
}

// addEvidence takes what the components said of themselves.
func (f *facts) addEvidence(e *results.Evidence) {
	for _, k := range e.Kubelets {
		n := f.node(k.Node)
		n.Kubelet = k
		if len(k.Samples) > 1 {
			n.work = new(kubeletChange(k.Samples))
			n.churned = n.churned || restarted(k.Samples[0].Born, k.Samples[len(k.Samples)-1].Born)
		}
	}
	if work := serverChange(e.APIServer); work.At > 0 {
		f.server = &work
	}
	f.processes = e.Processes
	if !e.Surveyed.IsZero() {
		f.operator.see(seconds(e.Surveyed))
	}
}

// addWaiting takes what a pod says of itself, and keeps what other sources
// said where it is silent.
func (f *facts) addWaiting(w results.WaitingPod) *pod {
	p := f.pod(w.Name)
	p.stuck = true
	p.Age = max(p.Age, w.Age)
	p.Running, p.Terminating = p.Running || w.Running, p.Terminating || w.Terminating
	replace(&p.Namespace, w.Namespace)
	replace(&p.Node, w.Node)
	replace(&p.Reason, w.Reason)
	replace(&p.Message, clip(w.Message))
	if w.Gates != nil {
		p.Gates = w.Gates
	}
	if w.Finalizers != nil {
		p.Finalizers = w.Finalizers
	}
	if w.Progress != nil {
		p.Progress = w.Progress
	}
	return p
}

func replace(old *string, with string) {
	if with != "" {
		*old = strings.Clone(with)
	}
}

// inOrder returns a map's values by key, so that findings never vary by chance.
func inOrder[V any](m map[string]V) []V {
	return mapped(slices.Sorted(maps.Keys(m)), func(key string) V { return m[key] })
}
