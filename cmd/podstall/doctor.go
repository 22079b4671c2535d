package main

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/podstall/podstall/harness"
	"github.com/podstall/podstall/reports"
)

func newDoctorCommand() *cobra.Command {
	var (
		provider string
		existing harness.ClusterOptions
	)
	cmd := &cobra.Command{
		Use:   "doctor",
		Short: "Check this machine for each provider, and say how to fix what it lacks",
		Long: `Check this machine for each provider, and say how to fix what it lacks.

Nothing is changed or downloaded. Your own cluster is contacted only with
--provider existing. The exit code is 0 if a provider can run, and 4 if none can.`,
		Example: `  sudo podstall doctor
  podstall doctor --provider kind
  podstall doctor --provider existing --context staging`,
		Args:              cobra.NoArgs,
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(cmd *cobra.Command, _ []string) error {
			chosen := harness.Provider(strings.ToLower(provider))
			checkups, err := harness.Doctor(cmd.Context(), chosen, existing)
			if err != nil {
				return harnessError(err)
			}
			for _, checkup := range checkups {
				printCheckup(cmd.OutOrStdout(), checkup)
			}
			if chosen == harness.Auto {
				fmt.Fprintln(cmd.OutOrStdout(), "existing: not checked; add --provider existing to check your cluster")
			}
			if !slices.ContainsFunc(checkups, harness.Checkup.OK) {
				return exitError{reports.ExitBroken,
					errors.New("none of these providers can run; apply the fixes above")}
			}
			return nil
		},
	}
	cmd.Flags().StringVar(&provider, "provider", string(harness.Auto),
		"check only this `provider`: local, kind or existing")
	addKubeconfigFlags(cmd, &existing)
	return cmd
}

func printCheckup(w io.Writer, checkup harness.Checkup) {
	const indent = "\n        "
	verdict := "ready"
	if !checkup.OK() {
		verdict = "cannot run"
	}
	fmt.Fprintf(w, "%s: %s\n", checkup.Provider, verdict)
	for _, check := range checkup.Checks {
		mark, text := "ok", check.Found
		if check.Fix != "" {
			mark, text = "FAIL", text+"\nfix: "+check.Fix
		}
		fmt.Fprintf(w, "  %-4s  %s: %s\n", mark, check.Name, strings.ReplaceAll(text, "\n", indent))
	}
}
