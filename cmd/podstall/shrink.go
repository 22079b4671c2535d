package main

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/podstall/podstall/harness/results"
	"github.com/podstall/podstall/harness/search"
	"github.com/podstall/podstall/reports/diagnose"
	"github.com/podstall/podstall/scenarios"
)

type shrinkFlags struct {
	searchFlags
	budget string
}

func newShrinkCommand() *cobra.Command {
	var f shrinkFlags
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
		RunE: func(cmd *cobra.Command, args []string) error { return f.run(cmd, args[0]) },
	}
	f.register(cmd)
	cmd.Flags().StringVar(&f.budget, "budget", "1h", "`duration` of the search with its confirmation; 0 is no limit")
	cmd.Flags().Lookup("trials").Hidden = true
	return cmd
}

func (f *shrinkFlags) run(cmd *cobra.Command, scenario string) error {
	var budget scenarios.Duration
	if err := budget.UnmarshalText([]byte(f.budget)); err != nil || budget < 0 {
		return fmt.Errorf("--budget %q is not a length of time; write it as 30m or 2h", f.budget)
	}
	if cmd.Flags().Changed("trials") {
		return errors.New("shrink decides the number of trials itself; use --budget or --confidence")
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
	shrunk, err := folder.lab.Shrink(cmd.Context(), search.Shrinking{Cases: plan.Cases, Cause: strongestCause, Budget: budget.Std()})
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

func strongestCause(t *results.Trial) (string, error) {
	diagnosis, err := diagnose.Trial(t)
	if err != nil || len(diagnosis.Findings) == 0 {
		return "", harnessError(err)
	}
	return string(diagnosis.Findings[0].Cause), nil
}
