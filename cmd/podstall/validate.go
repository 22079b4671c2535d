package main

import (
	"fmt"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"
)

func newValidateCommand() *cobra.Command {
	var flags scenarioFlags
	cmd := &cobra.Command{
		Use:   "validate SCENARIO",
		Short: "Check a scenario, and show its variants and the host access that it needs",
		Long: `Check a scenario and each of its variants, and report every mistake with its line
and column. It starts and fetches nothing and needs no root, so it is a safe
way to inspect a scenario that you do not trust.`,
		Example: `  podstall validate ./from-a-bug-report.yaml
  podstall validate quickstart --set batches.web.secrets.count=100`,
		Args: oneScenario,
		RunE: func(cmd *cobra.Command, args []string) error {
			plan, err := flags.load(args[0])
			if err != nil {
				return err
			}
			table := tabwriter.NewWriter(cmd.OutOrStdout(), 0, 0, 2, ' ', 0)
			fmt.Fprintf(table, "%s is valid.\n\nVARIANT\tTRIALS\tNODES\tEACH TRIAL\n", plan.Scenario.Name)
			for _, c := range plan.Cases {
				s := &c.Scenario
				fmt.Fprintf(table, "%s\t%d\t%d\t%s\n", c.Name, s.Trials, s.Cluster.Nodes, s.Counts())
			}
			if asked := plan.HostAccess(); len(asked) > 0 {
				fmt.Fprintln(table, "\nIt runs only with --allow-host-access, because it asks for:")
				fmt.Fprintln(table, "  "+strings.Join(asked, "\n  "))
			}
			return table.Flush()
		},
	}
	flags.register(cmd)
	return cmd
}
