// Package search answers questions by experiment: in which release or commit a
// bug began or ended, what the smallest scenario is that shows it, how much fits
// within a limit, and which change helps. Trials are noisy, so every search
// weighs evidence rather than trust one. None touches a cluster: a Lab hands
// them the function that runs trials.
package search

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/podstall/podstall/harness/results"
	"github.com/podstall/podstall/scenarios"
)

// DefaultConfidence is how sure a search must be, unless its Lab says otherwise.
const DefaultConfidence = 0.95

// The errors of a search, for errors.Is.
var (
	// ErrCannotRun is what a Lab wraps to refuse a plan that can never run.
	ErrCannotRun = errors.New("cannot run")
	// ErrInvalidTrials means that a scenario which the search needs gave only
	// invalid trials.
	ErrInvalidTrials = errors.New("invalid trials")
	// ErrNoAnswer means that the trials ran, and support no answer.
	ErrNoAnswer = errors.New("no answer")
)

// A Lab runs the trials of a search. Only Run is required.
type Lab struct {
	// Run brings the run of that name up to so many rounds, and returns it. The
	// name is fit for a folder, and always comes with the same plan: a Run that
	// keeps its trials by name makes the search resumable. Runs of different
	// names may overlap.
	Run func(ctx context.Context, name string, plan scenarios.Plan, rounds int) (*results.Run, error)
	// Stored counts the trials that the named run already has. With it, a resumed
	// bisection or sizing uses them all, even if it is asked in another way than before.
	Stored func(name string) int
	// Parallel is how many trials may run side by side.
	Parallel int
	// Confidence is the probability that the answer must reach, from 0.5 to below 1.
	Confidence float64
	// Note hears how the search goes. It is called from several goroutines.
	Note func(text string)

	// mayAvoidFaults is set for scenarios that the search changed itself. That a
	// change keeps a fault from applying is then a result.
	mayAvoidFaults bool
}

func (l Lab) withDefaults() (Lab, error) {
	l.Parallel = max(l.Parallel, 1)
	l.Confidence = cmp.Or(l.Confidence, DefaultConfidence)
	if l.Stored == nil {
		l.Stored = func(string) int { return 0 }
	}
	if l.Note == nil {
		l.Note = func(string) {}
	}
	if !(l.Confidence >= 0.5 && l.Confidence < 1) { // NaN is refused too
		return l, fmt.Errorf("the confidence is %v; give one from 0.5 to below 1, such as 0.95", l.Confidence)
	}
	return l, nil
}

// watchSymptom returns the oracle of one case. A trial with the symptom is a hit if counts agrees.
func (l Lab) watchSymptom(name string, c scenarios.Case, counts func(*results.Trial) (bool, error)) oracle {
	return l.watch(name, c, func(t *tally, trial *results.Trial) error {
		if trial.Valid && trial.Reproduced == nil && len(trial.Unperformed()) > 0 {
			t.addUnperformed(l.unperformed(trial))
			return nil
		}
		return t.addSymptom(trial, counts)
	}, tally.String)
}

// watch returns the oracle of one case, whose trials are the rounds of the named
// run. add enters each in the tally, once, and describe words the tally for a note.
func (l Lab) watch(name string, c scenarios.Case, add func(*tally, *results.Trial) error, describe func(tally) string) oracle {
	// The search decides how many trials there are, and what they mean.
	c.Scenario.Trials, c.Scenario.MaxTrials, c.Scenario.Expect, c.Scenario.Gate, c.Scenario.Gates = 1, 0, "", nil, nil
	plan := scenarios.Plan{Scenario: c.Scenario, Cases: []scenarios.Case{c}}
	var t tally
	return func(ctx context.Context, n int) (tally, error) {
		run, err := l.Run(ctx, name, plan, n)
		if errors.Is(err, ErrCannotRun) {
			t.refuse(err)
			l.Note(c.Name + ": " + err.Error())
			return t, nil
		}
		if err != nil {
			return t, err
		}
		if len(run.Trials) < n {
			return t, fmt.Errorf("the run %s has %d of its %d trials", name, len(run.Trials), n)
		}
		// A resumed run may hold more trials; each waits until it is asked for.
		for i := t.valid() + t.void; i < n; i++ {
			t.longest = max(t.longest, duration(&run.Trials[i]))
			if err := add(&t, &run.Trials[i]); err != nil {
				return t, err
			}
		}
		l.Note(c.Name + ": " + describe(t))
		return t, nil
	}
}

// duration includes the making of the cluster.
func duration(trial *results.Trial) time.Duration {
	seconds := trial.Seconds
	for _, part := range []*float64{trial.ClusterUpSeconds, trial.SetupSeconds} {
		if part != nil {
			seconds += *part
		}
	}
	return time.Duration(seconds * float64(time.Second))
}

func (t *tally) addSymptom(trial *results.Trial, counts func(*results.Trial) (bool, error)) error {
	if !trial.Valid || trial.Reproduced == nil {
		t.void++
		t.why = cmp.Or(trial.InvalidReason, "the trial ended before its symptom was settled; raise the timeout")
		return nil
	}
	if !*trial.Reproduced {
		t.clean++
		if trial.Saturated {
			t.busyClean++
		}
		return nil
	}
	hit, err := counts(trial)
	if !hit {
		t.clean++
		return err
	}
	t.hits++
	if trial.Saturated {
		t.busyHits++
	}
	return err
}

func (t *tally) refuse(err error) { t.refusal, t.why = err, firstLine(err) }

// firstLine leaves out a program's output, which may follow the reason.
func firstLine(err error) string {
	line, _, _ := strings.Cut(err.Error(), "\n")
	return strings.TrimSuffix(line, ":")
}

func (t tally) String() string {
	return fmt.Sprintf("shown in %d of %d", t.hits, t.valid()) + t.voidText()
}

func (t tally) voidText() string {
	if t.void == 0 {
		return ""
	}
	return fmt.Sprintf(", and %d invalid: %s", t.void, t.why)
}

// warnings qualifies an answer that rests on t's hits. A busy machine can make
// any pod late, and it does so in trial after trial, unlike chance.
func (t tally) warnings(name string) []string {
	if t.busyHits < t.hits || t.hits == 0 {
		return nil
	}
	return []string{"the machine was saturated whenever " + name + " showed the bug; check it on a quiet one, or with a lower --parallel"}
}

// failure is the error for a candidate that is unusable and cannot be spared.
func (t tally) failure(name string) error {
	if t.refusal != nil {
		return fmt.Errorf("%s: %w", name, t.refusal)
	}
	return fmt.Errorf("%s gave %w: %q", name, ErrInvalidTrials, t.why)
}
