package main

import (
	"fmt"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/podstall/podstall/scenarios"
)

func newListCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "list",
		Short: "List the built-in scenarios",
		Example: `  podstall list
  podstall show secret-stall    # read one`,
		Args:              cobra.NoArgs,
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(cmd *cobra.Command, _ []string) error {
			table := tabwriter.NewWriter(cmd.OutOrStdout(), 0, 0, 2, ' ', 0)
			fmt.Fprintln(table, "NAME\tDESCRIPTION")
			for _, name := range scenarios.Builtins() {
				plan, err := scenarios.Load(name)
				if err != nil {
					return err
				}
				fmt.Fprintf(table, "%s\t%s\n", name, plan.Scenario.Description)
			}
			return table.Flush()
		},
	}
}
