package search

import (
	"context"
	"errors"
	"fmt"
	"hash/crc32"
	"slices"
	"strings"

	"github.com/podstall/podstall/harness"
	"github.com/podstall/podstall/harness/invariant"
	"github.com/podstall/podstall/harness/results"
	"github.com/podstall/podstall/scenarios"
)

// Shrunk is the smallest scenario that was found to show the same bug.
type Shrunk struct {
	Original, Scenario scenarios.Scenario
	Cause              string
	// Shown counts the fresh Trials of Scenario that had the symptom and the cause.
	Shown, Trials int
	// Minimal is set when, at the confidence, no one count can be lowered further.
	Minimal  bool
	Warnings []string
}

// Shrink cuts the counts, steps, faults and fields of the first variant that
// shows its symptom. A smaller scenario must keep the original's cause, or the
// search could drift to another bug with the same symptom.
//
// It starts no trial that would leave too little of the budget to confirm the
// result. The first trials and the confirmation run even if there is too little.
func (l Lab) Shrink(ctx context.Context, cases []scenarios.Case) (*Shrunk, error) {
	if l.options.Provider == harness.Existing && len(cases) > 1 {
		return nil, errors.New("on an existing cluster, choose the variant to shrink with --variant: " +
			"you are asked only once what may be created")
	}
	shrunk, _, err := l.askingOnce().shrink(ctx, cases, patient(), symptomNoise().chances)
	return shrunk, err
}

// A proof is a trial that confirmed a result. Its scenario can have more steps and faults, which did not take place.
type proof struct {
	scenario scenarios.Scenario
	trial    *results.Trial
}

// shrink gives each variant some chances to show its symptom.
func (l Lab) shrink(ctx context.Context, cases []scenarios.Case, e effort, chances int) (*Shrunk, *proof, error) {
	fits := l.budget.allows
	l.options.StopEarly, l.budget = true, &budget{}
	first, err := l.firstToShow(ctx, cases, chances)
	if err != nil {
		return nil, nil, err
	}
	used := withoutUnused(first.Scenario, first.trials)
	// On a user's cluster, the pod template may be what keeps the pods small and in their place.
	parts := slices.DeleteFunc(used.Parts(), func(p scenarios.Part) bool {
		return l.options.Provider == harness.Existing && !p.IsAction()
	})
	if e.packed {
		parts = joinPace(parts)
	}
	members, whole := newFamily(used, parts)
	l.notef("shrinking %s (%s), whose cause is %s", first.Name, describe(&first.Scenario), causeName(first.cause))
	r := reduction{Lab: l, effort: e, space: trialFamily{members, l, first, e.packed}, fits: fits}
	found, err := r.find(ctx, whole, first.tally)
	if err != nil {
		return nil, nil, err
	}
	ran := members.scenario(found.at)
	shrunk := &Shrunk{
		Original: first.Scenario, Scenario: withoutUnused(ran, found.confirmed.trials), Cause: first.cause,
		Shown: found.confirmed.hits, Trials: found.confirmed.valid(), Minimal: found.minimal,
		Warnings: found.confirmed.warnings("the result"),
	}
	if causeName(first.cause) == unknownCause {
		shrunk.Warnings = append(shrunk.Warnings,
			"no cause was found, so the result may show another bug with the same symptom")
	}
	// The result must be a scenario whose own run says whether the bug showed.
	small := &shrunk.Scenario
	small.Description = fmt.Sprintf("Shrunk from %s to %s; the cause is %s.",
		describe(&first.Scenario), describe(small), causeName(first.cause))
	small.Expect, small.Gate, small.Gates, small.MaxTrials, small.Trials = scenarios.ExpectReproduced, nil, nil, 0, 1
	if shrunk.Shown < shrunk.Trials {
		small.Trials = shrunk.Trials
	}
	return shrunk, &proof{ran, found.confirmed.trials[0]}, nil
}

// An original is a variant as the user gave it.
type original struct {
	scenarios.Case
	candidate
	// cause is that of its first hit.
	cause string
}

// firstToShow tries the variants in turn until one shows the symptom.
func (l Lab) firstToShow(ctx context.Context, cases []scenarios.Case, chances int) (*original, error) {
	var originals []*original
	for i, c := range cases {
		if c.Scenario.Symptom == nil {
			continue
		}
		o := &original{Case: c, candidate: candidate{name: fmt.Sprintf("variant-%d", i+1)}}
		o.ask = l.watchSymptom(o.name, c, func(t *results.Trial) (hit bool, err error) {
			if o.cause == "" {
				var causes []string
				causes, err = l.causes(&c.Scenario, t)
				o.cause = causes[0]
			}
			return true, err
		})
		originals = append(originals, o)
	}
	if len(originals) == 0 {
		return nil, errors.New("the scenario has no symptom to keep; add one, as with --set symptom.notReadyAfter=2m")
	}
	var first *original
	err := l.runWaves(ctx, func() (picks []*candidate, err error) {
		for _, o := range originals {
			if o.hits > 0 {
				first = o
				return nil, nil
			}
			if !o.unusable() && o.clean < chances {
				picks = append(picks, &o.candidate)
			}
		}
		slices.SortStableFunc(picks, func(a, b *candidate) int { return a.asked - b.asked })
		return picks, nil
	})
	if err != nil || first != nil {
		return first, err
	}
	if i := slices.IndexFunc(originals, func(o *original) bool { return o.unusable() }); i >= 0 {
		return nil, originals[i].failure(originals[i].Name)
	}
	return nil, fmt.Errorf("%w: the symptom did not show in %d trials of any variant, so there is nothing to shrink",
		ErrNoAnswer, chances)
}

// A trialFamily is a family whose members can be tried.
type trialFamily struct {
	family
	lab    Lab
	first  *original
	packed bool
}

func (f trialFamily) describe(p point) string { return describe(new(f.scenario(p))) }

func (f trialFamily) trials(p point, fresh bool) candidate {
	c := scenarios.Case{Name: strings.NewReplacer(", ", ",", " ", "-").Replace(f.describe(p)), Scenario: f.scenario(p)}
	// Different points can create the same numbers of objects.
	hash := crc32.ChecksumIEEE(fmt.Append(nil, p))
	name := fmt.Sprintf("%s-%s-%08x", f.first.name, strings.ToLower(strings.ReplaceAll(c.Name, ",", "-")), hash)
	if fresh {
		name += "-fresh"
	} else if f.packed {
		return candidate{name: name, packable: &c.Scenario}
	}
	f.lab.mayAvoidFaults = true
	return candidate{name: name, ask: f.lab.watchSymptom(name, c, func(t *results.Trial) (bool, error) {
		causes, err := f.lab.causes(&c.Scenario, t)
		same := slices.Contains(causes, f.first.cause)
		if err == nil && !same {
			f.lab.notef("%s: the symptom has another cause here, %s, and does not count", c.Name, causeName(causes[0]))
		}
		return same, err
	})}
}

// causes tells apart the bugs that can give a scenario's symptom: by the violations
// that it matches, or else by the diagnosis. The list is never empty.
func (l Lab) causes(s *scenarios.Scenario, t *results.Trial) (causes []string, err error) {
	if wanted := s.Symptom.Violates; wanted != "" {
		var checked invariant.Result
		checked, err = l.check(s, t)
		for _, v := range checked.Violations {
			if v.Matches(wanted) {
				causes = append(causes, v.Name())
			}
		}
	}
	if len(causes) > 0 || err != nil {
		return append(causes, ""), harnessError(err)
	}
	cause, err := l.cause(t)
	return []string{cause}, err
}
