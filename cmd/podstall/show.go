package main

import (
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/podstall/podstall/reports/diagnose/starter"
	"github.com/podstall/podstall/scenarios"
)

func newShowCommand() *cobra.Command {
	var (
		flags   scenarioFlags
		variant string
	)
	cmd := &cobra.Command{
		Use:   "show SCENARIO",
		Short: "Print a scenario, to read it or to copy and edit it",
		Long: `Print a built-in scenario as it was written. A file, or a scenario changed by
flags, is printed as podstall understood it.`,
		Example: `  podstall show quickstart > mine.yaml
  podstall show secret-stall --kubernetes 1.21.0,1.21.2 --set batches.drivers.pods=4
  podstall show secret-stall --variant 1.21.2    # with every default filled in`,
		Args: oneScenario,
		RunE: func(cmd *cobra.Command, args []string) error {
			text, err := scenarioText(args[0], &flags, variant)
			if err != nil {
				return err
			}
			_, err = cmd.OutOrStdout().Write(text)
			return err
		},
	}
	flags.register(cmd)
	cmd.Flags().StringVar(&variant, "variant", "", "print only the variant with this `name`, with its defaults")
	return cmd
}

func scenarioText(fileOrName string, flags *scenarioFlags, variant string) ([]byte, error) {
	overrides, err := flags.overrides()
	if err != nil {
		return nil, err
	}
	builtin := slices.Contains(scenarios.Builtins(), fileOrName) || strings.HasPrefix(fileOrName, starter.Prefix)
	if variant == "" && len(overrides) == 0 && builtin {
		return starter.Read(fileOrName)
	}
	plan, err := starter.Load(fileOrName, overrides...)
	if err != nil {
		return nil, err
	}
	if variant == "" {
		return plan.Scenario.YAML()
	}
	c, err := caseNamed(plan, variant)
	if err != nil {
		return nil, err
	}
	return c.Scenario.YAML()
}
