package main

import (
	"errors"

	"github.com/spf13/cobra"

	"github.com/podstall/podstall/search"
)

func newShrinkCommand() *cobra.Command {
	var f searchFlags
	cmd := &cobra.Command{
		Use:   "shrink SCENARIO",
		Short: "Cut a scenario down to the least that shows the same bug",
		Long: `Lower a scenario's nodes, batches, pods, secrets, ConfigMaps and claims for as
long as its symptom shows with the same diagnosed cause, confirm the result with
fresh trials, and print it as a scenario. Of several variants, the first to show
the symptom is shrunk.

Exit codes: 0 confirmed, 2 bad usage or input, 3 the symptom did not show,
4 the harness or its cluster failed, 130 interrupted.`,
		Example: `  sudo podstall shrink secret-stall --kubernetes 1.21.2 --parallel 3 > small.yaml
  sudo podstall shrink captured.yaml --budget 20m --out hunt > small.yaml
  sudo podstall shrink captured.yaml --budget 2h --out hunt --resume > smaller.yaml`,
		Args: oneScenario,
		RunE: func(cmd *cobra.Command, args []string) error { return shrink(cmd, &f, args[0]) },
	}
	f.register(cmd, "1h")
	return cmd
}

func shrink(cmd *cobra.Command, f *searchFlags, scenario string) error {
	budget, err := f.check(cmd)
	if err != nil {
		return err
	}
	plan, err := f.load(scenario)
	if err != nil {
		return err
	}
	if f.onExisting() && len(plan.Cases) > 1 {
		return errors.New("on an existing cluster, choose the variant to shrink with --variant: you are asked only once what may be created")
	}
	folder, err := f.open(cmd, plan.Scenario.Name+"-shrink")
	if err != nil {
		return err
	}
	folder.options.StopEarly, folder.options.Cluster.Confirm = true, askOnce(folder.options.Cluster.Confirm)
	shrunk, err := folder.lab.Shrink(cmd.Context(), search.Shrinking{Cases: plan.Cases, Cause: strongestCause, Budget: budget})
	if err := folder.close(cmd, err); err != nil {
		return err
	}
	text, err := shrunk.Scenario.YAML()
	if err != nil {
		return err
	}
	cmd.PrintErr(shrunk)
	if !shrunk.Minimal {
		cmd.PrintErrf("To go on, repeat the command with --resume --out %s\n", folder.options.Out)
	}
	_, err = cmd.OutOrStdout().Write(text)
	return err
}
