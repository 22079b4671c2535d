package phase

import (
	"slices"
	"sync"

	"github.com/podstall/podstall/harness/results"
	"github.com/podstall/podstall/reports/diagnose/read"
)

// Of splits the wait of each of t.Pods, in their order. A pod's spans run without
// a gap from when it was due until it was ready, or was last seen.
func Of(t *results.Trial) ([][]Span, error) {
	events, err := eventsOf(t)
	if err != nil {
		return nil, err
	}
	evidence, err := t.Evidence()
	if err != nil {
		return nil, err
	}
	byNode := map[string][]int{}
	for i := range t.Pods {
		byNode[t.Pods[i].Node] = append(byNode[t.Pods[i].Node], i)
	}
	spans, launched := make([][]Span, len(t.Pods)), read.Seconds(t.LaunchedAt)
	// A node at a time in one buffer, as a trial may have a hundred thousand pods.
	var starts []start
	for node, pods := range byNode {
		starts = starts[:0]
		for _, i := range pods {
			p := &t.Pods[i]
			starts = append(starts, start{Pod: p, origin: launched + p.Created, events: events[p.UID]})
		}
		if slices.ContainsFunc(t.Nodes, func(n results.Node) bool { return n.Name == node }) {
			var r read.Runtime
			if err := read.TrialLines(t, results.LogName(node, results.ComponentContainerd), r.Add); err != nil {
				return nil, err
			}
			onNode := make([]*start, len(starts))
			for j := range starts {
				onNode[j], starts[j].calls = &starts[j], r.Pods[starts[j].UID]
			}
			addNode(onNode, newPulls(r.Pulls), sandboxCalls(evidence, node))
		}
		for j, i := range pods {
			spans[i] = split(starts[j].Pod, starts[j].milestones)
		}
	}
	return spans, nil
}

// A Splitter returns the result of Of for one trial.
type Splitter func() ([][]Span, error)

// Once returns a Splitter that reads the trial at its first call only.
func Once(t *results.Trial) Splitter {
	return sync.OnceValues(func() ([][]Span, error) { return Of(t) })
}

// A start is what is known of one pod's, and the milestones that follow from it.
type start struct {
	*results.Pod
	milestones
	// origin is its creation, in Unix seconds.
	origin float64
	events podEvents
	// calls is nil if the runtime's log does not have it.
	calls *read.Calls
}

// since turns a time of a log or an event into a milestone. Zero is not seen.
func (s *start) since(at float64) *float64 {
	if at == 0 {
		return nil
	}
	return new(at - s.origin)
}

// addNode fills in the milestones of one node's pods, from the clocks that can be trusted.
func addNode(starts []*start, pulls pulls, sandboxes results.Tally) {
	nodeAgrees, hostAgrees := nodeAgreesWithServer(starts), clusterAgreesWithHost(starts)
	for _, s := range starts {
		s.lastWord = s.events.lastWord
		if nodeAgrees {
			s.runtimeStarted = s.RuntimeStarted
		}
		if !hostAgrees {
			continue
		}
		s.attached = s.since(s.events.attached)
		if nodeAgrees || s.calls != nil {
			s.refused = s.since(s.events.refused)
		}
		if s.calls != nil {
			s.asked, s.made, s.containers = s.since(s.calls.Asked), s.since(s.calls.Made), s.containersOf(pulls)
		}
	}
	addTheWay(starts, sandboxes)
}
