package harness

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"os"
	"time"

	"github.com/podstall/podstall/harness/internal/cluster"
	"github.com/podstall/podstall/harness/internal/cluster/local"
	"github.com/podstall/podstall/harness/internal/runner"
	"github.com/podstall/podstall/harness/results"
	"github.com/podstall/podstall/scenarios"
)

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
	forecast, err := newForecast(ctx, plan, o)
	if err == nil && forecast.Provider == Local {
		// Say that root is needed before spending time on the sources.
		err = local.Usable()
	}
	if err == nil {
		err = forecast.check(ctx)
	}
	if err != nil {
		return nil, err
	}
	for _, warning := range forecast.Warnings {
		o.Observer.Note("warning: " + warning)
	}
	job := runner.Job{
		Manifest: results.Manifest{
			Podstall:  Version(),
			StartedAt: time.Now().UTC(),
			Command:   o.Command,
			Seed:      cmp.Or(o.Seed, runner.PickSeed(o.Shard)),
			Provider:  string(forecast.Provider),
			Shard:     o.Shard,
			Parallel:  o.Parallel,
			Host:      hostFacts(),
			Scenario:  plan.Scenario,
			Notes:     forecast.Warnings,
		},
		Earlier: earlier, Pool: o.Pool, Out: o.Out, Extend: o.Extend, Observer: o.Observer,
		Keep: o.Keep, StopEarly: o.StopEarly, NoEvidence: o.NoEvidence, Profile: o.Profile,
	}
	if err := forecast.prepare(ctx, &job); err != nil {
		return nil, err
	}
	return runner.Run(ctx, job)
}

func (f *Forecast) prepare(ctx context.Context, job *runner.Job) error {
	if provider, ok := f.provider.(approver); ok {
		if err := provider.Approve(ctx, &scenarios.Plan{Scenario: job.Manifest.Scenario, Cases: f.Cases}); err != nil {
			return err
		}
	}
	for _, c := range f.Cases {
		blueprint, err := f.provider.Prepare(ctx, &c.Scenario)
		if err != nil {
			return err
		}
		job.Blueprints = append(job.Blueprints, blueprint)
		job.Manifest.Variants = append(job.Manifest.Variants, results.Variant{Name: c.Name, Scenario: c.Scenario, Binaries: blueprint.Binaries})
	}
	return nil
}

// earlierRun returns the run to resume, if there is one, and takes from it the
// options that were left open.
func earlierRun(o *Options) (*results.Run, error) {
	if o.Out == "" {
		return nil, cluster.Refuse("no run folder was named; give one with --out")
	}
	if info, err := os.Stat(o.Out); err == nil && !info.IsDir() {
		return nil, cluster.Refuse("%s is a file; name a folder with --out", o.Out)
	}
	if !o.Resume {
		return nil, nil
	}
	run, err := results.Load(o.Out)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, cluster.Refusal{Err: err}
	}
	o.Seed = cmp.Or(o.Seed, run.Seed)
	o.Shard = cmp.Or(o.Shard, run.Shard)
	if o.Provider == Auto {
		o.Provider = Provider(run.Provider)
	}
	return run, nil
}
