package main

import (
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/podstall/podstall/harness"
)

func newCleanCommand() *cobra.Command {
	var (
		kept     bool
		provider string
		existing harness.ClusterOptions
	)
	clean := func(ctx context.Context) ([]string, error) {
		switch {
		case provider == string(harness.Existing):
			removed, err := harness.CleanExisting(ctx, existing)
			return removed, harnessError(err)
		case provider != "" || existing.Kubeconfig != "" || existing.Context != "":
			return nil, errors.New("give --provider existing to clean a cluster of your own, and no provider to clean this machine")
		}
		removed, err := harness.Clean(ctx, kept)
		return removed, harnessError(err)
	}
	cmd := &cobra.Command{
		Use:   "clean",
		Short: "Remove what killed runs have left behind",
		Long:  "Remove the folders, cgroups and kind nodes that killed runs have left. Running trials, results and the cache are not touched.",
		Example: `  sudo podstall clean
  sudo podstall clean --kept
  podstall clean --provider existing --context staging`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			removed, err := clean(cmd.Context())
			for _, name := range removed {
				fmt.Fprintln(cmd.OutOrStdout(), "removed", name)
			}
			if len(removed) == 0 && err == nil {
				cmd.PrintErrln("nothing to remove")
			}
			return err
		},
	}
	cmd.Flags().BoolVar(&kept, "kept", false, "also end the clusters that --keep left running")
	cmd.Flags().StringVar(&provider, "provider", "", "`existing` removes podstall's namespaces from a cluster of your own instead")
	cmd.Flags().StringVar(&existing.Kubeconfig, "kubeconfig", "", "existing: the kubeconfig `file` (default as for kubectl)")
	cmd.Flags().StringVar(&existing.Context, "context", "", "existing: the kubeconfig context's `name`")
	return cmd
}
