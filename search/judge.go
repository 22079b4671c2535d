package search

import (
	"context"
	"errors"
	"slices"

	"github.com/podstall/podstall/harness"
	"github.com/podstall/podstall/reports/compare"
	"github.com/podstall/podstall/scenarios"
)

// Judge runs a plan as `podstall run` does, and returns the verdict of the scenario's
// own gates and expect. It adds rounds, up to maxTrials, while the gates are inconclusive.
// A scenario that has neither a gate nor an expect is refused before it runs.
func Judge(ctx context.Context, plan *scenarios.Plan, o harness.Options) (*compare.Result, error) {
	expects := func(c scenarios.Case) bool { return c.Scenario.Expect != "" }
	if len(plan.Scenario.AllGates()) == 0 && !slices.ContainsFunc(plan.Cases, expects) {
		return nil, errors.New("the scenario has nothing to judge; add `gates` or `expect` to it")
	}
	o.Extend = compare.Rounds
	run, err := harness.Run(ctx, plan, o)
	if err != nil {
		return nil, err
	}
	source := compare.FromRun(run)
	return compare.Decide(source.Gates(), source)
}
