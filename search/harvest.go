package search

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/podstall/podstall/harness/results"
	"github.com/podstall/podstall/internal/words"
	"github.com/podstall/podstall/scenarios"
	"github.com/podstall/podstall/search/internal/generate"
)

// mostVaried is how many of a pack's cases are varied in the next.
const mostVaried = 8

// harvest takes the suspects from a pack's trial and counts what it covered. It
// returns the cases with the most changes of status that no earlier case had.
func (h *hunter) harvest(name string, pack *scenarios.Scenario, t *results.Trial) ([]string, error) {
	checked, err := h.check(pack, t)
	if err != nil {
		return nil, err
	}
	history, err := t.History()
	if err != nil {
		return nil, err
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	if !t.Valid {
		h.Warnings = append(h.Warnings, fmt.Sprintf("%s is invalid and not counted: %s", name, t.InvalidReason))
		if h.broken++; h.broken >= maxInvalid {
			return nil, fmt.Errorf("%d packs in a row gave %w: %q", h.broken, errInvalidTrials, t.InvalidReason)
		}
		return nil, nil
	}
	h.broken = 0
	// A case's later violations of one invariant mostly follow from its first.
	suspected := map[string][]string{}
	for _, v := range checked.Violations {
		if earlier := suspected[v.Batch]; pack.Batch(v.Batch) != nil && !slices.Contains(earlier, v.Invariant) {
			suspected[v.Batch] = append(earlier, v.Invariant)
			s := newSuspect(name, v, generate.Alone(*pack, v.Batch))
			if len(earlier) > 0 {
				s.id += "-" + v.Invariant
			}
			h.open = append(h.open, s)
		}
	}
	for _, b := range pack.Batches {
		if slices.Contains(checked.CutShort, b.Name) && suspected[b.Name] == nil {
			h.CutShort++
		} else {
			h.Cases, h.traits = h.Cases+1, h.traits.Union(new(pack.Only(b.Name)).Traits())
		}
	}
	news := map[string]int{}
	for _, pod := range history.Pods {
		for i := 1; i < len(pod.States); i++ {
			from, to := outline(&pod.States[i-1]), outline(&pod.States[i])
			if change := from + " > " + to; from != to && !h.transitions.Has(change) {
				h.transitions.Insert(change)
				news[pod.Batch]++
			}
		}
	}
	h.Covered = Coverage{Traits: sets.List(h.traits), Transitions: len(h.transitions)}
	h.notef("%s: %s; %d cases so far", name, words.Count(len(suspected), "suspect"), h.Cases)
	novel := slices.SortedFunc(maps.Keys(news), func(a, b string) int {
		return cmp.Or(news[b]-news[a], cmp.Compare(a, b))
	})
	return novel[:min(len(novel), mostVaried)], h.save()
}

// outline is a pod's status without its names, counts and times.
func outline(state *results.PodState) string {
	status := &state.Status
	parts := sets.New(fmt.Sprint(status.Phase, status.Reason, state.Deleting, state.Gone))
	for kind, containers := range [][]corev1.ContainerStatus{status.InitContainerStatuses, status.ContainerStatuses} {
		for _, c := range containers {
			waiting := cmp.Or(c.State.Waiting, new(corev1.ContainerStateWaiting))
			ended := cmp.Or(c.State.Terminated, new(corev1.ContainerStateTerminated))
			parts.Insert(fmt.Sprint(kind, c.Ready, waiting.Reason, ended.Reason))
		}
	}
	return strings.Join(sets.List(parts), ",")
}
