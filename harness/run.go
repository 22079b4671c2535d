package harness

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/podstall/podstall/harness/internal/cluster"
	"github.com/podstall/podstall/harness/internal/cluster/existing"
	"github.com/podstall/podstall/harness/internal/cluster/local"
	"github.com/podstall/podstall/harness/results"
	"github.com/podstall/podstall/internal/sudo"
	"github.com/podstall/podstall/scenarios"
)

// Init must be the first call in the main or TestMain of a program that runs
// local clusters, whose first processes are that same executable. In those it
// never returns.
func Init() { local.Init() }

// IsRefusal reports whether err is about what was asked for, such as a version
// that cannot run, and not a failure of the harness or its cluster.
func IsRefusal(err error) bool {
	return errors.As(err, new(cluster.Refusal)) || errors.Is(err, results.ErrInUse)
}

// A runner is one call of Run.
type runner struct {
	Options
	manifest results.Manifest
	// blueprints are parallel to the manifest's variants.
	blueprints []*cluster.Blueprint
	folder     *results.Writer
	// trialNotes go on each trial that this call adds.
	trialNotes []string
}

// Run runs the plan's trials and returns the run as it is stored in o.Out.
//
// A trial whose cluster breaks is stored as invalid, and is no error. After an
// error or a cancellation, the trials that were finished are returned too, if
// the run had begun; o.Resume continues from them.
func Run(ctx context.Context, plan *scenarios.Plan, o Options) (*results.Run, error) {
	o.setDefaults()
	earlier, err := earlierRun(&o)
	if err != nil {
		return nil, err
	}
	f, err := newForecast(ctx, plan, o)
	if err == nil && f.Provider == Local {
		// Say that root is needed before spending time on the sources.
		err = local.Usable()
	}
	if err == nil {
		err = f.check(ctx)
	}
	if err != nil {
		return nil, err
	}
	for _, warning := range f.Warnings {
		o.Observer.Note("warning: " + warning)
	}
	r := &runner{Options: o, manifest: results.Manifest{
		Podstall:  Version(),
		StartedAt: time.Now().UTC(),
		Command:   o.Command,
		Seed:      cmp.Or(o.Seed, pickSeed(o.Shard)),
		Provider:  string(f.Provider),
		Shard:     o.Shard,
		Parallel:  o.Parallel,
		Pooled:    o.Pool != nil,
		Host:      hostFacts(),
		Scenario:  plan.Scenario,
		Notes:     f.Warnings,
	}}
	if err := r.prepare(ctx, f); err != nil {
		return nil, err
	}
	if err := r.open(earlier); err != nil {
		return nil, err
	}
	runErr := errors.Join(r.runRounds(ctx), r.folder.Close(), sudo.GiveContents(o.Out))
	run, err := results.Load(o.Out)
	return run, errors.Join(runErr, err)
}

// prepare asks before anything is created on a user's cluster, and fetches what each variant runs.
func (r *runner) prepare(ctx context.Context, f *Forecast) error {
	if provider, ok := f.provider.(*existing.Provider); ok {
		if err := provider.Approve(ctx, &scenarios.Plan{Scenario: r.manifest.Scenario, Cases: f.Cases}); err != nil {
			return err
		}
	}
	for _, c := range f.Cases {
		blueprint, err := f.provider.Prepare(ctx, &c.Scenario)
		if err != nil {
			return err
		}
		variant := results.Variant{Name: c.Name, Scenario: c.Scenario, Binaries: blueprint.Binaries}
		r.blueprints, r.manifest.Variants = append(r.blueprints, blueprint), append(r.manifest.Variants, variant)
	}
	return nil
}

// runRounds reads from the folder which trials are done, so it also resumes a run.
func (r *runner) runRounds(ctx context.Context) error {
	total := r.manifest.Scenario.Trials
	for {
		run, err := results.Load(r.Out)
		if err != nil {
			return err
		}
		if n := len(run.Trials); n > 0 {
			total = max(total, run.Trials[n-1].Round)
		}
		if r.Extend != nil {
			total = max(total, r.Extend(run))
		}
		slots := pending(run, total)
		if len(slots) == 0 {
			return nil
		}
		if err := r.runSlots(ctx, slots, total); err != nil {
			return err
		}
	}
}

func (r *runner) runSlots(ctx context.Context, slots []slot, rounds int) error {
	group, groupCtx := errgroup.WithContext(ctx)
	if group.SetLimit(r.Parallel); r.Pool != nil {
		// The pool limits the trials itself, and needs some in its queue to choose from.
		group.SetLimit(2 * r.Parallel)
	}
	for i, s := range slots {
		group.Go(func() error {
			if err := groupCtx.Err(); err != nil {
				return err
			}
			a := attempt{runner: r, slot: s, rounds: rounds, keep: r.Keep && i == len(slots)-1}
			t, err := r.repeat(groupCtx, s, a.once)
			if err != nil {
				return fmt.Errorf("%s: %w", r.name(s), err)
			}
			r.Observer.Finished(t)
			return sudo.GiveContents(r.Out)
		})
	}
	return group.Wait()
}
