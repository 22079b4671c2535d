package search

import (
	"cmp"
	"context"
	"errors"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/podstall/podstall/harness/invariant"
	"github.com/podstall/podstall/harness/results"
	"github.com/podstall/podstall/scenarios"
)

const (
	// chancesAlone is how many trials a case has to show its violation alone, or on another release.
	chancesAlone = 2
	// mostDismissed is how many suspects of one pack and one clause may fail to repeat before the rest are let go.
	mostDismissed = 2
)

// hasty rules a cut out by one clean trial, as a hunt has many cases to shrink.
// A bug that shows only at times is then left larger than it need be.
func hasty() effort { return effort{rate: 1, misses: 2, setbacks: 1, packed: true} }

// A suspect is a case that broke a promise in its pack.
type suspect struct {
	pack, id string
	invariant.Violation
	scenario scenarios.Scenario
	traits   sets.Set[string]
}

func newSuspect(pack string, v invariant.Violation, s scenarios.Scenario) suspect {
	s.Symptom = &scenarios.Symptom{Violates: v.Name(), Pods: 1}
	return suspect{pack, pack + "-" + v.Batch, v, s, s.Traits()}
}

// The reasons why a suspect is no finding.
const (
	notRepeated = "it did not repeat alone"
	notExamined = "the hunt ended first"
)

func (s suspect) left(reason string) Suspect {
	return Suspect{Case: s.id, Violates: s.Name(), Summary: s.Summary, Reason: reason}
}

// dispatch begins to examine the smallest open suspect of each clause. The others wait, as
// its finding will probably explain them. Clauses with the most suspects for each of their turns go first.
func (h *hunter) dispatch(ctx context.Context) {
	h.mu.Lock()
	defer h.mu.Unlock()
	defer h.dispatched.Broadcast()
	urgency := map[string]float64{}
	for _, s := range h.open {
		urgency[s.Name()] += 1 / float64(1+h.turns[s.Name()])
	}
	slices.SortStableFunc(h.open, func(a, b suspect) int {
		return cmp.Or(cmp.Compare(urgency[b.Name()], urgency[a.Name()]), len(a.traits)-len(b.traits))
	})
	h.open = slices.DeleteFunc(h.open, func(s suspect) bool {
		name, dismissed := s.Name(), 0
		for _, old := range h.Suspects {
			if old.Case == s.id {
				return true
			} else if old.Violates == name && strings.HasPrefix(old.Case, s.pack+"-case") {
				dismissed++
			}
		}
		switch {
		case slices.ContainsFunc(h.Findings, func(f Finding) bool { return f.explains(s.Violation, s.traits) }):
			return true
		case dismissed >= mostDismissed, h.examining.Has(name), !h.hasTimeToExamine(), ctx.Err() != nil,
			len(h.examining) > min(h.seats/2, 4*runtime.GOMAXPROCS(0)):
			return false
		}
		h.examining.Insert(name)
		h.turns[name]++
		h.work.Go(func() error { return h.examine(ctx, s) })
		return true
	})
}

// awaitExaminers returns once each broken clause has had an examination started. Until then, more
// packs would only slow the examinations, and add suspects to the queue.
func (h *hunter) awaitExaminers() {
	h.mu.Lock()
	defer h.mu.Unlock()
	for len(h.examining) > 0 && slices.ContainsFunc(h.open, func(s suspect) bool { return h.turns[s.Name()] == 0 }) {
		h.dispatched.Wait()
	}
}

// hasTimeToExamine lets a hunt with no finding overrun its budget a little, as suspects alone are of no use.
func (h *hunter) hasTimeToExamine() bool {
	return h.budget.allows(h.reserve/2) || len(h.Findings)+len(h.examining) == 0 && len(h.Suspects) <= mostDismissed
}

// examine confirms and shrinks a suspect, and records what came of it.
func (h *hunter) examine(ctx context.Context, s suspect) error {
	defer h.dispatch(ctx)
	name := s.Name()
	h.notef("%s: trying %s alone", name, s.id)
	f, err := h.confirm(ctx, s)

	h.mu.Lock()
	defer h.mu.Unlock()
	h.examining.Delete(name)
	switch {
	case errors.Is(err, ErrNoAnswer):
		h.notef("%s: %s did not repeat alone", name, s.id)
		h.Suspects = append(h.Suspects, s.left(notRepeated))
	case errors.Is(err, errInvalidTrials), errors.Is(err, errCannotRun):
		h.Suspects = append(h.Suspects, s.left(firstLine(err)))
	case err != nil:
		h.open = append(h.open, s)
		return err
	default:
		if err := h.add(f); err != nil {
			return harnessError(err)
		}
	}
	return harnessError(h.save())
}

func (h *hunter) confirm(ctx context.Context, s suspect) (f Finding, err error) {
	// Each examination runs dozens of trials, whose progress would bury the hunt's.
	l := h.Lab
	l.options.Out, l.options.Observer, l.options.StopEarly = filepath.Join(l.options.Out, "suspects", s.id), nil, true
	// Alone, a pod may be past the call that a fault was waiting for.
	l.mayAvoidFaults = true
	here := releaseName(s.scenario.Cluster)
	shrunk, proof, err := l.shrink(ctx, []scenarios.Case{{Name: here, Scenario: s.scenario}}, hasty(), chancesAlone)
	if err != nil {
		return f, err
	}
	checked, err := l.check(&proof.scenario, proof.trial)
	if err != nil {
		return f, harnessError(err)
	}
	i := slices.IndexFunc(checked.Violations, func(v invariant.Violation) bool { return v.Name() == s.Name() })
	f = Finding{
		Violation: checked.Violations[i], Case: s.id, Traits: sets.List(shrunk.Scenario.Traits()),
		ShownOn: []string{here}, AbsentOn: []string{}, Hits: shrunk.Shown, Trials: shrunk.Trials,
		Minimal: shrunk.Minimal,
		After:   time.Since(h.began).Round(time.Second).Seconds(), shrunk: shrunk.Scenario,
	}
	for _, v := range slices.Delete(checked.Violations, i, i+1) {
		f.Also = append(f.Also, v.Name())
	}
	return f, l.tryElsewhere(ctx, &f, h.targets)
}

// tryElsewhere runs a finding on the other releases. One whose trials say nothing is in neither list.
func (l Lab) tryElsewhere(ctx context.Context, f *Finding, targets []scenarios.Case) error {
	l.budget, l.mayAvoidFaults = &budget{}, true
	var others []*candidate
	for _, target := range targets {
		s, c := f.shrunk, target.Scenario.Cluster
		s.Cluster.Kubernetes, s.Cluster.Kubelet, s.Cluster.Containerd = c.Kubernetes, c.Kubelet, c.Containerd
		if s.OwnFolders, target.Scenario = target.Scenario.OwnFolders, s; target.Name != f.ShownOn[0] {
			always := func(*results.Trial) (bool, error) { return true, nil }
			others = append(others, &candidate{name: target.Name, ask: l.watchSymptom(target.Name, target, always)})
		}
	}
	// A bug that shows only at times gets more chances.
	enough := chancesAlone + 2*(f.Trials-f.Hits)
	err := l.runWaves(ctx, func() ([]*candidate, error) {
		return slices.DeleteFunc(slices.Clone(others), func(c *candidate) bool {
			return c.hits > 0 || c.clean >= enough || c.unusable()
		}), nil
	})
	for _, c := range others {
		if c.hits > 0 {
			f.ShownOn = append(f.ShownOn, c.name)
		} else if c.clean >= enough {
			f.AbsentOn = append(f.AbsentOn, c.name)
		}
	}
	return err
}

// explains reports whether a violation is the finding's bug again: the same known
// bug, or the same promise broken in the same way by a case that has all that the finding needs.
func (f Finding) explains(v invariant.Violation, traits sets.Set[string]) bool {
	if f.Known != nil && v.Known != nil {
		return *f.Known == *v.Known
	}
	breaks := f.Name() == v.Name() || slices.Contains(f.Also, v.Name())
	return breaks && alike(sets.List(traits)).IsSuperset(alike(f.Traits))
}

// alike gives one name to the traits that the kubelet treats alike, and drops those that only set the pace.
func alike(traits []string) sets.Set[string] {
	same := strings.NewReplacer("evict-pods", "delete-pods", "configMaps", "secrets", "configmaps", "secrets")
	set := sets.New[string]()
	for _, trait := range traits {
		if trait, _, _ = strings.Cut(same.Replace(trait), "=never"); !pace.MatchString(trait) {
			set.Insert(trait)
		}
	}
	return set
}
