package harness

import (
	"context"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/podstall/podstall/harness/internal/cluster"
	"github.com/podstall/podstall/harness/internal/cluster/local"
	"github.com/podstall/podstall/harness/internal/step"
	"github.com/podstall/podstall/harness/results"
	"github.com/podstall/podstall/scenarios"
)

// A Forecast is what Run would do.
type Forecast struct {
	Provider Provider
	// Cases are the plan's. Those that are the same on this provider are merged.
	Cases []scenarios.Case
	// Rounds are those of this shard, before any extension.
	Rounds []int
	// Fetch names what is not cached yet.
	Fetch    []string
	Warnings []string

	provider cluster.Provider
}

// Preview checks a plan as Run does, but fetches and starts nothing.
func Preview(ctx context.Context, plan *scenarios.Plan, o Options) (*Forecast, error) {
	o.setDefaults()
	f, err := newForecast(ctx, plan, o)
	if err != nil {
		return nil, err
	}
	if f.Provider == Local {
		if err := local.Usable(); err != nil {
			f.Warnings = append(f.Warnings, err.Error())
		}
	}
	return f, f.check(ctx)
}

func newForecast(ctx context.Context, plan *scenarios.Plan, o Options) (*Forecast, error) {
	if err := admit(plan, o); err != nil {
		return nil, err
	}
	f := &Forecast{Cases: plan.Cases, Rounds: roundsOf(o.Shard, plan.Scenario.Trials)}
	if len(f.Rounds) == 0 {
		return nil, cluster.Refuse("shard %d/%d would get none of the %d rounds; use fewer shards or more --trials",
			o.Shard.Index, o.Shard.Count, plan.Scenario.Trials)
	}
	var err error
	if f.Provider, err = chooseProvider(ctx, o); err != nil {
		return nil, err
	}
	if err := checkIgnored(f.Provider, f.Cases); err != nil {
		return nil, err
	}
	if f.provider, err = openProvider(f.Provider, f.Cases, o); err != nil {
		return nil, err
	}
	if f.Provider == Existing {
		cases, warning := collapse(f.Cases)
		f.Cases, f.Warnings = cases, []string{warning}
	}
	return f, nil
}

// checkIgnored refuses cases that ask for a cluster which the provider would not
// give them. Variants that it made alike would pass any gate.
func checkIgnored(provider Provider, cases []scenarios.Case) error {
	for _, c := range cases {
		asked := c.Scenario.Cluster
		switch {
		case provider != Existing && !maps.Equal(asked.NodeSelector, cases[0].Scenario.Cluster.NodeSelector):
			return cluster.Refuse("the variants differ in cluster.nodeSelector, which chooses nodes of your own cluster; " +
				"add --provider existing")
		case provider == Kind && asked.Etcd+asked.Runc != "":
			return cluster.Refuse("kind's nodes keep their image's etcd and runc; " +
				"remove cluster.etcd and cluster.runc, or add --provider local")
		case provider == Local && asked.KindConfig != "" && asked.KindConfig != "one-node":
			return cluster.Refuse("the local provider cannot follow cluster.kindConfig; " +
				"add --provider kind, or remove it and set cluster.nodes and cluster.kubeletConfig")
		}
	}
	return nil
}

func (f *Forecast) check(ctx context.Context) error {
	for _, c := range f.Cases {
		needs := slices.Concat(step.Needs(&c.Scenario), local.Needs(&c.Scenario))
		if err := cluster.CheckNeeds(string(f.Provider), needs); err != nil {
			return fmt.Errorf("variant %s: %w", c.Name, err)
		}
		outlook, err := f.provider.Check(ctx, &c.Scenario)
		if err != nil {
			return fmt.Errorf("variant %s: %w", c.Name, err)
		}
		f.Fetch = appendNew(f.Fetch, outlook.Fetch...)
		f.Warnings = appendNew(f.Warnings, outlook.Warnings...)
	}
	return nil
}

// admit must come first, because even a check may run a folder's binaries.
func admit(plan *scenarios.Plan, o Options) error {
	if err := plan.Validate(); err != nil {
		return cluster.Refusal{Err: err}
	}
	compared := scenarios.Plan{Cases: slices.Concat(plan.Cases, o.ComparedWith)}
	if asked := compared.HostAccess(); len(asked) > 0 && !o.AllowHostAccess {
		return cluster.Refuse("the scenario asks for things that can reach this machine:\n  %s\nif you trust them, add --allow-host-access",
			strings.Join(asked, "\n  "))
	}
	for _, c := range plan.Cases {
		for _, file := range slices.Concat(c.Scenario.Images, c.Scenario.Manifests) {
			if _, err := os.Stat(file); err != nil {
				return cluster.Refuse("the scenario names a file that does not exist; paths are relative to the scenario: %w", err)
			}
		}
	}
	switch {
	case o.Parallel < 1:
		return cluster.Refuse("--parallel must be 1 or more, or auto")
	case o.Profile && o.NoEvidence:
		return cluster.Refuse("--no-evidence would leave out what --profile records; remove one of them")
	case o.Pool != nil && o.Provider == Existing:
		return cluster.Refuse("--parallel auto cannot see an existing cluster's load; give a number")
	case o.Pool != nil && o.Keep:
		return cluster.Refuse("--keep would leave a cluster up while --parallel auto repeats trials; give a number")
	case o.Shard != (results.Shard{}) && (o.Shard.Index < 1 || o.Shard.Index > o.Shard.Count):
		return cluster.Refuse("there is no shard %d/%d; shards count from 1, as in --shard 1/4",
			o.Shard.Index, o.Shard.Count)
	case o.Keep && plan.Scenario.MaxTrials > plan.Scenario.Trials:
		return cluster.Refuse("--keep would leave a cluster up while maxTrials adds rounds; add --set maxTrials=0")
	}
	return nil
}

func appendNew(list []string, more ...string) []string {
	for _, item := range more {
		if !slices.Contains(list, item) {
			list = append(list, item)
		}
	}
	return list
}
