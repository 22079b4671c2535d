package search

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"hash/crc32"
	"slices"
	"strings"
	"time"

	"github.com/podstall/podstall/harness/results"
	"github.com/podstall/podstall/scenarios"
)

// A Shrinking asks for the smallest scenario that shows the same bug.
type Shrinking struct {
	// Cases are the scenario's variants. The first to show the symptom is shrunk.
	Cases []scenarios.Case
	// Cause diagnoses a trial. A smaller scenario must keep the original's cause,
	// or the search could drift to another bug with the same symptom.
	Cause func(*results.Trial) (string, error)
	// Budget is the time for the whole search; 0 is no limit. It is kept by
	// starting no trial that would leave too little to confirm the result, so
	// the first trials and the confirmation run even when it is too short.
	Budget time.Duration
}

// Shrunk is the answer to a Shrinking.
type Shrunk struct {
	Original, Scenario scenarios.Scenario
	Cause              string
	// Shown counts the fresh Trials of Scenario that had the symptom and the cause.
	Shown, Trials int
	// Minimal is set when, at the confidence, no one count can be lowered further.
	Minimal  bool
	Warnings []string
}

// Shrink lowers a scenario's nodes, batches, pods and objects for as long as
// the bug stays.
func (l Lab) Shrink(ctx context.Context, s Shrinking) (*Shrunk, error) {
	deadline := deadlineIn(s.Budget)
	l, err := l.withDefaults()
	if err != nil {
		return nil, err
	}
	first, err := l.firstToShow(ctx, s)
	if err != nil {
		return nil, err
	}
	members, whole := newFamily(first.Scenario)
	l.Note(fmt.Sprintf("shrinking %s (%s), whose cause is %s", first.Name, describe(&first.Scenario), causeName(first.cause)))
	r := reduction{
		space: trialFamily{members, l, first.name, func(t *results.Trial) (bool, error) {
			cause, err := s.Cause(t)
			if err == nil && cause != first.cause {
				l.Note(fmt.Sprintf("%s: the symptom has another cause here, %s, and does not count", t.Variant, causeName(cause)))
			}
			return cause == first.cause, err
		}},
		confidence: l.Confidence, parallel: l.Parallel,
		fits: deadline.allows,
		report: func(best point, confirming bool) {
			smallest, doing := members.scenario(best), "smallest so far: "
			if confirming {
				doing = "confirming with fresh trials: "
			}
			l.Note(doing + describe(&smallest))
		},
	}
	found, err := r.run(ctx, whole, first.tally)
	switch {
	case errors.Is(err, errUnconfirmed) && found.confirmed.unusable():
		return nil, found.confirmed.failure(first.Name)
	case errors.Is(err, errUnconfirmed):
		return nil, fmt.Errorf("%w: even the whole scenario was not confirmed by fresh trials (%s); make its bug likelier, as with more pods",
			ErrNoAnswer, found.confirmed)
	case err != nil:
		return nil, err
	}
	shrunk := &Shrunk{
		Original: first.Scenario, Scenario: members.scenario(found.at), Cause: first.cause,
		Shown: found.confirmed.hits, Trials: found.confirmed.valid(), Minimal: found.minimal,
		Warnings: found.confirmed.warnings("the result"),
	}
	if causeName(first.cause) == unknownCause {
		shrunk.Warnings = append(shrunk.Warnings, "no cause was found, so the result may show another bug with the same symptom")
	}
	shrunk.standAlone()
	return shrunk, nil
}

// standAlone makes the result a scenario whose run says whether the bug showed.
func (s *Shrunk) standAlone() {
	small := &s.Scenario
	small.Description = fmt.Sprintf("Shrunk from %s to %s; the cause is %s.", describe(&s.Original), describe(small), causeName(s.Cause))
	small.Expect, small.Gate, small.Gates, small.MaxTrials, small.Trials = scenarios.ExpectReproduced, nil, nil, 0, 1
	if s.Shown < s.Trials {
		small.Trials = s.Trials
	}
}

const unknownCause = "unknown"

func causeName(cause string) string { return cmp.Or(cause, unknownCause) }

// An original is a variant as the user gave it.
type original struct {
	scenarios.Case
	probe
	// name is the name of its run, and cause that of its first hit.
	name, cause string
}

// firstToShow tries the variants in turn until one shows the symptom.
func (l Lab) firstToShow(ctx context.Context, s Shrinking) (*original, error) {
	var originals []*original
	for i, c := range s.Cases {
		if c.Scenario.Symptom == nil {
			continue
		}
		o := &original{Case: c, name: fmt.Sprintf("variant-%d", i+1)}
		o.ask = l.watchSymptom(o.name, c, func(t *results.Trial) (hit bool, err error) {
			if o.cause == "" {
				o.cause, err = s.Cause(t)
			}
			return true, err
		})
		originals = append(originals, o)
	}
	if len(originals) == 0 {
		return nil, errors.New("the scenario has no symptom to keep; add one, as with --set symptom.notReadyAfter=2m")
	}
	chances := symptomNoise().chances
	for {
		open := slices.DeleteFunc(slices.Clone(originals), func(o *original) bool { return o.unusable() || o.clean >= chances })
		if len(open) == 0 {
			break
		}
		slices.SortStableFunc(open, func(a, b *original) int { return a.asked - b.asked })
		var picks []*probe
		for _, o := range open[:min(len(open), l.Parallel)] {
			picks = append(picks, &o.probe)
		}
		if err := tryAll(ctx, picks); err != nil {
			return nil, err
		}
		if i := slices.IndexFunc(originals, func(o *original) bool { return o.hits > 0 }); i >= 0 {
			return originals[i], nil
		}
	}
	if i := slices.IndexFunc(originals, func(o *original) bool { return o.unusable() }); i >= 0 {
		return nil, originals[i].failure(originals[i].Name)
	}
	return nil, fmt.Errorf("%w: the symptom did not show in %d trials of any variant, so there is nothing to shrink", ErrNoAnswer, chances)
}

// A trialFamily is a family whose members can be tried.
type trialFamily struct {
	family
	lab       Lab
	prefix    string
	sameCause func(*results.Trial) (bool, error)
}

func (f trialFamily) trials(p point, fresh bool) oracle {
	s := f.scenario(p)
	c := scenarios.Case{Name: strings.NewReplacer(", ", ",", " ", "-").Replace(describe(&s)), Scenario: s}
	// Different points can create the same numbers of objects.
	name := fmt.Sprintf("%s-%s-%08x", f.prefix, strings.ToLower(strings.ReplaceAll(c.Name, ",", "-")), crc32.ChecksumIEEE(fmt.Append(nil, p)))
	if fresh {
		name += "-fresh"
	}
	f.lab.mayAvoidFaults = true
	return f.lab.watchSymptom(name, c, f.sameCause)
}
