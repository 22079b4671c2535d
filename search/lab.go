// Package search answers questions that take many runs: in which release or
// commit a bug began or ended, what the smallest scenario is that shows it, how
// much fits within a limit, which change helps, and which bugs a release has. Trials
// are noisy, so every search weighs the evidence of several.
//
// Each search is a method of Lab. It makes a candidate of each scenario that it
// might try, and gives Lab.runWaves a function that picks the next ones.
package search

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"hash/crc32"
	"os"
	"path/filepath"
	"runtime"
	"sync"
	"time"

	"github.com/podstall/podstall/harness"
	"github.com/podstall/podstall/harness/invariant"
	"github.com/podstall/podstall/harness/results"
	"github.com/podstall/podstall/reports/diagnose"
	"github.com/podstall/podstall/reports/diagnose/finding"
	"github.com/podstall/podstall/scenarios"
)

const (
	// DefaultConfidence is how sure an answer must be, unless Limits say otherwise.
	DefaultConfidence = 0.95
	// DefaultMaxTrials ends a search whose trials keep contradicting each other.
	DefaultMaxTrials = 100
)

// Limits say when a search stops.
type Limits struct {
	// Confidence is the probability that the answer must reach, from 0.5 to below 1.
	Confidence float64
	// Budget is the time after which no more trials start; 0 is no limit.
	Budget time.Duration
	// MaxTrials bounds the trials, or the gated runs, of Bisect and Capacity.
	MaxTrials int
}

// A Lab runs the trials of a search, and stores one run folder for each
// candidate. A search changes its own copy of the Lab; copies share the budget.
type Lab struct {
	options    harness.Options
	confidence float64
	// waveSize is how many trials are started together.
	waveSize int
	budget   *budget
	// mayAvoidFaults is set for scenarios that the search changed itself. If the change
	// keeps a fault from applying, the trial still counts.
	mayAvoidFaults bool
	// sameDefaults gives every run the default releases of the first, also after a resume.
	sameDefaults bool
	backend
}

// A backend runs and diagnoses trials. The simulation tests replace it.
type backend struct {
	run      runFunc
	load     func(dir string, shards ...string) (*results.Run, error)
	diagnose func(*results.Trial) (diagnose.Diagnosis, error)
	remedies func(*results.Trial) ([]finding.Remedy, error)
	judge    func(*results.Run) (failed bool, err error)
	check    func(*scenarios.Scenario, *results.Trial) (invariant.Result, error)
	// packLaunch is the least time between the starts of a hunt's packs.
	packLaunch time.Duration
}

type runFunc = func(context.Context, *scenarios.Plan, harness.Options) (*results.Run, error)

// NewLab starts the budget's clock. The options apply to every run, but o.Out
// is the parent of the run folders. With o.Resume, stored trials are not run again.
func NewLab(o harness.Options, limits Limits) (Lab, error) {
	l := Lab{
		options: o, confidence: cmp.Or(limits.Confidence, DefaultConfidence), waveSize: max(o.Parallel, 1),
		budget: &budget{maxTrials: limits.MaxTrials},
		backend: backend{
			run: harness.Run, load: results.Load, diagnose: diagnose.Trial, remedies: diagnose.Changes,
			judge: failsGates, check: invariant.Check, packLaunch: packWork / time.Duration(runtime.GOMAXPROCS(0)),
		},
	}
	if limits.Budget > 0 {
		l.budget.deadline = time.Now().Add(limits.Budget)
	}
	entries, _ := os.ReadDir(o.Out) // The first run reports a folder that cannot be used.
	switch {
	case !(l.confidence >= 0.5 && l.confidence < 1): // NaN is refused too.
		return l, fmt.Errorf("the confidence is %v; give one from 0.5 to below 1, such as 0.95", l.confidence)
	case limits.MaxTrials < 0:
		return l, fmt.Errorf("the limit on trials is %d; give a positive one", limits.MaxTrials)
	case len(entries) > 0 && !o.Resume:
		return l, fmt.Errorf("%s is not empty; name another folder with --out, or finish its search with --resume",
			o.Out)
	}
	return l, nil
}

func (l Lab) notef(format string, args ...any) {
	if l.options.Observer != nil {
		l.options.Observer.Note(fmt.Sprintf(format, args...))
	}
}

// askingOnce reuses the user's first confirmation for all runs on an existing cluster.
// Use it only in a search whose later runs create no more than its first.
func (l Lab) askingOnce() Lab {
	if confirm := l.options.Cluster.Confirm; confirm != nil {
		var once sync.Once
		var agreed bool
		l.options.Cluster.Confirm = func(summary string) bool {
			once.Do(func() { agreed = confirm(summary) })
			return agreed
		}
	}
	return l
}

// extend starts or continues the named run, until it has the rounds that are asked for.
func (l Lab) extend(
	ctx context.Context, name string, plan scenarios.Plan, rounds func(*results.Run) int,
) (*results.Run, error) {
	o := l.options
	o.Out, o.Resume, o.Extend = filepath.Join(o.Out, name), true, rounds
	if l.sameDefaults {
		o.Earlier = l.storedVariants()
	}
	if o.Seed != 0 {
		// Trials with the same seed would have the same jitter, and not be independent.
		o.Seed += uint64(crc32.ChecksumIEEE([]byte(name)))
	}
	run, err := l.run(ctx, &plan, o)
	// The download of a listed release can fail, and its run then never begins.
	if err != nil && (run == nil || harness.IsRefusal(err)) && ctx.Err() == nil && !errors.Is(err, results.ErrInUse) {
		return nil, fmt.Errorf("%w: %w", errCannotRun, harnessError(err))
	}
	return run, harnessError(err)
}

// storedVariants returns the variants of one of the search's runs, if it has any.
func (l Lab) storedVariants() []results.Variant {
	entries, _ := os.ReadDir(l.options.Out) // The first run makes the folder.
	for _, entry := range entries {
		if run, err := l.load(filepath.Join(l.options.Out, entry.Name())); err == nil {
			return run.Variants
		}
	}
	return nil
}

const unknownCause = string(finding.Unknown)

// cause returns the cause of a trial's strongest finding. It is empty if there is no finding.
func (l Lab) cause(t *results.Trial) (string, error) {
	diagnosis, err := l.diagnose(t)
	if err != nil || len(diagnosis.Findings) == 0 {
		return "", harnessError(err)
	}
	return string(diagnosis.Findings[0].Cause), nil
}

func causeName(cause string) string { return cmp.Or(cause, unknownCause) }

// ErrNoAnswer means that the trials ran, but their results do not give an answer.
var ErrNoAnswer = errors.New("no answer")

var (
	errCannotRun     = errors.New("cannot run")
	errInvalidTrials = HarnessError{errors.New("invalid trials")}
)

// A HarnessError is a failure of the harness or its cluster. An error that is
// neither this nor ErrNoAnswer is a mistake in the caller's input.
type HarnessError struct{ error }

func (e HarnessError) Unwrap() error { return e.error }

func harnessError(err error) error {
	if err == nil || harness.IsRefusal(err) {
		return err
	}
	return HarnessError{err}
}
