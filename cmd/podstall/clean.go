package main

import (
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
	cmd := &cobra.Command{
		Use:   "clean [NAME]",
		Short: "Remove what killed runs have left behind, or a kept cluster",
		Long: `Remove the folders, cgroups and kind nodes that killed runs have left. With a name, remove
only that cluster, which --keep left running. Running trials, results and the cache are not touched.`,
		Example: `  sudo podstall clean
  sudo podstall clean podstall-cluster-1234567890
  sudo podstall clean --kept
  podstall clean --provider existing --context staging`,
		Args: cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, names []string) (err error) {
			var removed []string
			switch own := provider != "" || existing.Kubeconfig != "" || existing.Context != ""; {
			case len(names) > 0 && (kept || provider != ""):
				return errors.New("a name chooses one kept cluster on this machine; " +
					"leave out --kept and --provider, or the name")
			case own && provider != string(harness.Existing):
				return errors.New("give --provider existing to clean a cluster of your own, " +
					"and no provider to clean this machine")
			case own:
				removed, err = harness.CleanExisting(cmd.Context(), existing)
			case len(names) > 0:
				removed, err = harness.CleanNamed(cmd.Context(), names[0])
			default:
				removed, err = harness.Clean(cmd.Context(), kept)
			}
			for _, name := range removed {
				fmt.Fprintln(cmd.OutOrStdout(), "removed", name)
			}
			if len(removed) == 0 && err == nil {
				cmd.PrintErrln("nothing to remove")
			}
			return harnessError(err)
		},
	}
	cmd.Flags().BoolVar(&kept, "kept", false, "also remove the clusters that --keep left running")
	cmd.Flags().StringVar(&provider, "provider", "",
		"`existing` removes podstall's namespaces from a cluster of your own instead")
	addKubeconfigFlags(cmd, &existing)
	return cmd
}
