package main

import (
	"cmp"
	"fmt"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/podstall/podstall/harness"
)

func printForecast(cmd *cobra.Command, f *harness.Forecast) error {
	for _, warning := range f.Warnings {
		cmd.PrintErrln("warning:", printable(warning))
	}
	out := tabwriter.NewWriter(cmd.OutOrStdout(), 0, 0, 2, ' ', 0)
	fmt.Fprintf(out, "Provider:\t%s\n", f.Provider)
	fmt.Fprintf(out, "Trials:\t%d (%d variant(s) in %d round(s))\n",
		len(f.Cases)*len(f.Rounds), len(f.Cases), len(f.Rounds))
	fmt.Fprintf(out, "To fetch:\t%s\n", cmp.Or(strings.Join(f.Fetch, ", "), "nothing"))
	fmt.Fprintln(out, "\nVARIANT\tNODES\tTIMEOUT\tOBJECTS IN EACH TRIAL")
	for _, c := range f.Cases {
		fmt.Fprintf(out, "%s\t%d\t%s\t%s\n", c.Name, c.Scenario.Cluster.Nodes, c.Scenario.Timeout, c.Scenario.Counts())
	}
	return out.Flush()
}
