package search

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/podstall/podstall/harness/results"
	"github.com/podstall/podstall/internal/stats"
	"github.com/podstall/podstall/scenarios"
)

// A candidate is one scenario that a search may try, with what is known of it.
type candidate struct {
	// name is that of its run folder. One name always has the same scenario.
	name string
	ask  oracle
	// prepare makes ask before the first trial, where that is expensive.
	prepare func(context.Context) (oracle, error)
	// packable is its scenario, if that is one case of a hunt and may share a cluster.
	packable *scenarios.Scenario
	asked    int
	tally
}

// An oracle adds trials to a tally until it has n, and runs those that are not stored.
// A search decides from tallies alone, so it can resume by asking the same questions again.
type oracle func(ctx context.Context, t *tally, n int) error

// A tally sums up the trials of one candidate.
type tally struct {
	hits, clean int
	// busyHits and busyClean count those that came while the machine was saturated.
	busyHits, busyClean int
	// failed counts the trials of a search by a measure whose workload did not run.
	failed int
	// invalid counts the trials without a usable result, and why holds the last reason.
	invalid int
	why     string
	// refusal is set when no further trial could give a result.
	refusal error
	// crowded is set if a trial shared its cluster, which shifts its times.
	crowded bool
	// longest is the duration of the slowest trial.
	longest time.Duration
	// trials holds the hits. In a search by a measure, it holds all valid trials, which count
	// as clean, and values holds their numbers.
	trials []*results.Trial
	values []stats.Range
}

// maxInvalid is how many invalid trials it takes to give up on a candidate. One
// or two may be the machine's fault.
const maxInvalid = 3

func (t tally) valid() int { return t.hits + t.clean }

func (t tally) unusable() bool {
	return t.refusal != nil || t.invalid >= maxInvalid && t.invalid > t.valid()
}

func (t *tally) addInvalid(why string) { t.invalid, t.why = t.invalid+1, why }

// A counter adds one trial to a tally.
type counter func(*tally, *results.Trial) error

// watch returns the oracle of one case, whose trials are the rounds of the named run.
// add is called once for each trial, and describe writes the tally for a progress line.
func (l Lab) watch(name string, c scenarios.Case, add counter, describe func(tally) string) oracle {
	// The search decides how many trials there are, and what they mean.
	c.Scenario.Trials, c.Scenario.MaxTrials, c.Scenario.Expect, c.Scenario.Gate, c.Scenario.Gates = 1, 0, "", nil, nil
	plan := scenarios.Plan{Scenario: c.Scenario, Cases: []scenarios.Case{c}}
	return func(ctx context.Context, t *tally, n int) error {
		run, err := l.extend(ctx, name, plan, func(*results.Run) int { return n })
		if err != nil {
			return err
		}
		if len(run.Trials) < n {
			return fmt.Errorf("the run %s has %d of its %d trials", name, len(run.Trials), n)
		}
		// A resumed run may hold more trials. They are counted only when the search asks for them.
		for i := t.valid() + t.invalid; i < n; i++ {
			t.longest = max(t.longest, duration(&run.Trials[i]))
			if err := add(t, &run.Trials[i]); err != nil {
				return err
			}
		}
		l.notef("%s: %s", c.Name, describe(*t))
		return nil
	}
}

// watchSymptom returns the oracle of one case. A trial with the symptom is a hit if counts agrees.
func (l Lab) watchSymptom(name string, c scenarios.Case, counts func(*results.Trial) (bool, error)) oracle {
	return l.watch(name, c, func(t *tally, trial *results.Trial) (err error) {
		if trial.Valid && trial.Reproduced == nil && len(trial.Unperformed()) > 0 {
			if missing := l.unperformed(trial); len(missing) > 0 {
				t.addInvalid(missing[0])
			} else {
				t.clean++ // It only avoided a fault, as it was allowed to.
			}
			return nil
		}
		if !trial.Valid || trial.Reproduced == nil {
			t.addInvalid(cmp.Or(trial.InvalidReason,
				"the trial ended before it could tell whether the symptom showed; raise the timeout"))
			return nil
		}
		hit := *trial.Reproduced
		if hit {
			hit, err = counts(trial)
		}
		count, busy := &t.clean, &t.busyClean
		if hit {
			count, busy, t.trials = &t.hits, &t.busyHits, append(t.trials, trial)
		}
		if *count++; trial.Saturated {
			*busy++
		}
		return err
	}, tally.String)
}

// duration returns how long a trial took, including the start of its cluster.
func duration(trial *results.Trial) time.Duration {
	seconds := trial.Seconds + *cmp.Or(trial.ClusterUpSeconds, new(0.0)) + *cmp.Or(trial.SetupSeconds, new(0.0))
	return time.Duration(seconds * float64(time.Second))
}

// firstLine leaves out a program's output, which may follow the reason.
func firstLine(err error) string {
	line, _, _ := strings.Cut(err.Error(), "\n")
	return strings.TrimSuffix(line, ":")
}

func (t tally) String() string {
	return fmt.Sprintf("shown in %d of %d", t.hits, t.valid()) + t.invalidText()
}

func (t tally) invalidText() string {
	if t.invalid == 0 {
		return ""
	}
	return fmt.Sprintf(", and %d invalid: %s", t.invalid, t.why)
}

// skipped says why the search gave up on the candidate, if it did.
func (t tally) skipped() string {
	if t.unusable() {
		return t.why
	}
	return ""
}

// warnings warns if all of t's hits came from a saturated machine. Such a machine can
// make any pod late in every trial, so more trials do not rule it out.
func (t tally) warnings(name string) []string {
	if t.busyHits < t.hits || t.hits == 0 {
		return nil
	}
	return []string{"the machine was saturated whenever " + name +
		" showed the bug; check it on an idle machine, or with a lower --parallel"}
}

// failure returns the error for an unusable candidate that the search needs.
func (t tally) failure(name string) error {
	if t.refusal != nil {
		return fmt.Errorf("%s: %w", name, t.refusal)
	}
	return fmt.Errorf("%s gave %w: %q", name, errInvalidTrials, t.why)
}

// unperformed says what should have taken place in a trial, and did not.
func (l Lab) unperformed(trial *results.Trial) []string {
	rest := *trial
	rest.Omissions = slices.DeleteFunc(slices.Clone(trial.Omissions), func(o results.Omission) bool {
		return l.mayAvoidFaults && (o.Kind == results.FaultNotApplied || o.Kind == results.OperatorFaultNotApplied)
	})
	return rest.Unperformed()
}
