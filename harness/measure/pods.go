package measure

import (
	"slices"

	"github.com/podstall/podstall/harness/results"
	"github.com/podstall/podstall/internal/quantity"
	"github.com/podstall/podstall/internal/stats"
)

// perPod collects a value from each pod that has one, in the order of the pods.
func perPod(value func(*results.Pod) (stats.Range, bool)) func(readings) []Value {
	return func(r readings) (values []Value) {
		for i := range r.trial.Pods {
			pod := &r.trial.Pods[i]
			if v, ok := value(pod); ok {
				values = slices.Grow(values, len(r.trial.Pods)-i)
				values = append(values, Value{Range: v, Batch: pod.Batch, Of: pod.Name, Pod: pod})
			}
		}
		return values
	}
}

// elapsed is the time from a moment in a pod's life to a later one, if that was seen.
func elapsed(p *results.Pod, name quantity.Name, from float64, to *float64) stats.Range {
	if doubt, ok := p.Ranges[string(name)]; ok {
		return doubt
	}
	if to == nil {
		return stats.AtLeast(p.ObservedFor - from)
	}
	return stats.Exactly(*to - from)
}

func started(p *results.Pod) (stats.Range, bool) {
	return elapsed(p, quantity.Started, 0, p.Started), true
}

func ready(p *results.Pod) (stats.Range, bool) { return elapsed(p, quantity.Ready, 0, p.Ready), true }

func unready(p *results.Pod) (stats.Range, bool) {
	if p.Healthy() || p.Outcome == results.OutcomeDeleted {
		return stats.Exactly(0), true
	}
	return stats.Exactly(1), true
}

func deleted(p *results.Pod) (stats.Range, bool) {
	if p.Terminating == nil {
		return stats.Range{}, false
	}
	return elapsed(p, quantity.Deleted, *p.Terminating, p.Deleted), true
}

func admitted(p *results.Pod) (stats.Range, bool) {
	if p.Due == nil {
		return stats.Range{}, false
	}
	var exists *float64
	if p.UID != "" {
		exists = new(0.0)
	}
	return elapsed(p, quantity.Admitted, *p.Due-p.Created, exists), true
}

// staleReads is not measured if no pod's volumes were read. Otherwise, a started pod whose
// volumes were not read may have had any number of stale reads.
func staleReads(r readings) []Value {
	if !slices.ContainsFunc(r.trial.Pods, func(p results.Pod) bool { return p.Reads != nil }) {
		return nil
	}
	return perPod(func(p *results.Pod) (stats.Range, bool) {
		if p.Reads == nil {
			return stats.AtLeast(0), p.Started != nil
		}
		return counted(new(len(p.Reads.Stale)), p.Reads.More)
	})(r)
}

func readyFlips(p *results.Pod) (stats.Range, bool) { return counted(p.ReadyFlips, p.MoreFlips) }

func restarts(p *results.Pod) (stats.Range, bool) { return counted(p.Restarts, p.MoreRestarts) }

func counted(n *int, more bool) (stats.Range, bool) {
	if n == nil {
		return stats.Range{}, false
	}
	if more {
		return stats.AtLeast(float64(*n)), true
	}
	return stats.Exactly(float64(*n)), true
}
