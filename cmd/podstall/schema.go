package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/podstall/podstall/scenarios"
)

func newSchemaCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "schema",
		Short: "Print the JSON Schema of scenario files, for editors",
		Long: `Print the JSON Schema of scenario files. To have an editor complete and check a
scenario, save the schema and start the scenario with this line:

  # yaml-language-server: $schema=./podstall.schema.json`,
		Example:           `  podstall schema > podstall.schema.json`,
		Args:              cobra.NoArgs,
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(cmd *cobra.Command, _ []string) error {
			_, err := fmt.Fprint(cmd.OutOrStdout(), scenarios.Schema())
			return err
		},
	}
}
