package measure

import (
	"slices"

	"github.com/podstall/podstall/harness/results"
	"github.com/podstall/podstall/internal/quantity"
)

// perPod collects a value from each pod that has one, in the order of the pods.
func perPod(value func(*results.Pod) (Value, bool)) collector {
	return func(s Observations) (values []Value, _ error) {
		for i := range s.Trial.Pods {
			pod := &s.Trial.Pods[i]
			v, ok := value(pod)
			if !ok {
				continue
			}
			if values == nil {
				values = make([]Value, 0, len(s.Trial.Pods)-i)
			}
			v.Batch, v.Of, v.Pod = pod.Batch, pod.Name, pod
			values = append(values, v)
		}
		return values, nil
	}
}

// elapsed is the time from a moment in a pod's life to a later one, if that was seen.
func elapsed(p *results.Pod, name quantity.Name, from float64, to *float64) Value {
	if doubt, ok := p.Ranges[string(name)]; ok {
		return Value{Range: doubt}
	}
	if to == nil {
		return atLeast(p.ObservedFor - from)
	}
	return exactly(*to - from)
}

func started(p *results.Pod) (Value, bool) { return elapsed(p, quantity.Started, 0, p.Started), true }

func ready(p *results.Pod) (Value, bool) { return elapsed(p, quantity.Ready, 0, p.Ready), true }

func deleted(p *results.Pod) (Value, bool) {
	if p.Terminating == nil {
		return Value{}, false
	}
	return elapsed(p, quantity.Deleted, *p.Terminating, p.Deleted), true
}

func admitted(p *results.Pod) (Value, bool) {
	if p.Due == nil {
		return Value{}, false
	}
	var exists *float64
	if p.UID != "" {
		exists = new(0.0)
	}
	return elapsed(p, quantity.Admitted, *p.Due-p.Created, exists), true
}

// staleReads is not measured if no pod's volumes were seen. If some were, a pod
// that started and whose own were not may have had any number.
func staleReads(s Observations) ([]Value, error) {
	if !slices.ContainsFunc(s.Trial.Pods, func(p results.Pod) bool { return p.Reads != nil }) {
		return nil, nil
	}
	return perPod(func(p *results.Pod) (Value, bool) {
		if p.Reads == nil {
			return atLeast(0), p.Started != nil
		}
		return exactly(float64(len(p.Reads.Stale))), true
	})(s)
}

func readyFlips(p *results.Pod) (Value, bool) { return counted(p.ReadyFlips, p.MoreFlips) }

func restarts(p *results.Pod) (Value, bool) { return counted(p.Restarts, p.MoreRestarts) }

func counted(n *int, more bool) (Value, bool) {
	if n == nil {
		return Value{}, false
	}
	if more {
		return atLeast(float64(*n)), true
	}
	return exactly(float64(*n)), true
}
