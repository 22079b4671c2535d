package main

import (
	"github.com/spf13/cobra"

	"github.com/podstall/podstall/scenarios"
	"github.com/podstall/podstall/search"
)

func newShrinkCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "shrink SCENARIO",
		Short: "Reduce a scenario to the smallest one that shows the same bug",
		Long: `Remove a scenario's nodes, pods, objects, steps, faults and fields for as long
as its symptom shows with the same cause, confirm the result with fresh trials,
and print it as a scenario. Of several variants, the first to show the symptom
is shrunk.

Exit codes: 0 confirmed, 2 bad usage or input, 3 the symptom did not show,
4 the harness or its cluster failed, 130 interrupted.`,
		Example: `  sudo podstall shrink secret-stall --kubernetes 1.21.2 --parallel 3 > small.yaml
  sudo podstall shrink captured.yaml --budget 20m --out cuts > small.yaml
  sudo podstall shrink captured.yaml --budget 2h --out cuts --resume > smaller.yaml`,
	}
	f := addSearchFlags(cmd, "1h")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		return answer(cmd, f, args[0], func(lab search.Lab, cases []scenarios.Case) (*search.Shrunk, error) {
			return lab.Shrink(cmd.Context(), cases)
		}, func(shrunk *search.Shrunk) error {
			text, err := new(shrunk.Scenario.Terse()).YAML()
			if err != nil {
				return err
			}
			cmd.PrintErr(shrunk)
			if !shrunk.Minimal {
				cmd.PrintErrf("To continue, repeat the command with --resume --out %s\n", f.out)
			}
			_, err = cmd.OutOrStdout().Write(text)
			return err
		})
	}
	return cmd
}
