package main

import (
	"errors"
	"io/fs"

	"github.com/spf13/cobra"

	"github.com/podstall/podstall/harness/results"
	"github.com/podstall/podstall/reports"
)

func newTrendCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "trend DIR...",
		Short: "Show each quantity over many stored runs, and mark where it shifted",
		Long: `Follow each quantity over many stored runs, in the order in which they began, and mark where it
shifted. Each argument is a run folder, a folder of one run's shards, or a folder of runs.
Different workloads are shown separately. Each shift lists the versions, host and settings that
changed with it. The exit code is 0 with or without a shift.`,
		Example: `  podstall trend nightly/
  podstall trend results/* --format html > trend.html`,
		Args: cobra.MinimumNArgs(1),
	}
	format := addFormatFlag(cmd, reports.Text, reports.Markdown, reports.HTML, reports.JSON)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		var runs []*results.Run
		for _, dir := range args {
			found, err := loadRuns(cmd, dir)
			if err != nil {
				return err
			}
			runs = append(runs, found...)
		}
		return reports.WriteTrend(cmd.OutOrStdout(), runs, format.Format, styleFor(cmd))
	}
	return cmd
}

// loadRuns reads a run, or each run in a folder. Other folders in that are named and passed over.
func loadRuns(cmd *cobra.Command, dir string) (runs []*results.Run, _ error) {
	run, notOne := loadRun(dir)
	if notOne == nil {
		return []*results.Run{run}, nil
	}
	several := errors.As(notOne, new(severalRuns)) || errors.Is(notOne, results.ErrDifferentRuns)
	if !several && !errors.Is(notOne, fs.ErrNotExist) {
		return nil, notOne
	}
	var others []string
	for _, inner := range subfolders(dir) {
		switch run, err := loadRun(inner); {
		case errors.Is(err, fs.ErrNotExist):
			others = append(others, inner)
		case err != nil:
			return nil, err
		default:
			runs = append(runs, run)
		}
	}
	if len(runs) == 0 {
		return nil, notOne
	}
	for _, other := range others {
		cmd.PrintErrf("note: %q is not a run folder, and is left out\n", other)
	}
	return runs, nil
}
