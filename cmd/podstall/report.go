package main

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/podstall/podstall/harness/results"
	"github.com/podstall/podstall/reports"
)

func newReportCommand() *cobra.Command {
	var options reports.Options
	var export string
	cmd := &cobra.Command{
		Use:   "report DIR...",
		Short: "Report on a stored run",
		Long: `Report on a stored run, to standard output. Several folders, or one folder that holds them,
are merged as the shards of one run.`,
		Example: `  podstall report results/run
  podstall report results/run --format html > report.html
  podstall report shard-1 shard-2 --format markdown
  podstall report results/run --redact --export issue
  podstall report results/run --format benchstat | benchstat -col /variant -`,
		Args: cobra.MinimumNArgs(1),
	}
	format := addFormatFlag(cmd, reports.Formats()...)
	cmd.Flags().BoolVar(&options.Redact, "redact", false, "replace names, for posting in public")
	cmd.Flags().BoolVar(&options.KeepValues, "keep-values", false,
		"keep free-text values, such as env values and annotations, in --export and Markdown")
	cmd.Flags().StringVar(&options.Batch, "batch", "", "keep the tables and charts of pods to the batch of this `name`")
	cmd.Flags().StringVar(&export, "export", "", "write the files for a bug report to a new `folder`: "+
		"Markdown, chart, manifests, a script for kind, profiles and quoted lines")
	cmd.MarkFlagsMutuallyExclusive("format", "export")
	cmd.MarkFlagsMutuallyExclusive("redact", "keep-values")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		run, err := loadRun(args...)
		if err != nil {
			return err
		}
		if cmd.Flags().Changed("export") {
			files, err := reports.Export(export, run, options)
			for _, file := range files {
				fmt.Fprintln(cmd.OutOrStdout(), file)
			}
			return err
		}
		options.Color = wantsColor(cmd)
		return reports.Write(cmd.OutOrStdout(), run, format.Format, options)
	}
	return cmd
}

// printReport writes the text report to standard output.
func printReport(cmd *cobra.Command, run *results.Run) error {
	return reports.Write(cmd.OutOrStdout(), run, reports.Text, reports.Options{Color: wantsColor(cmd)})
}

func wantsColor(cmd *cobra.Command) bool {
	out, ok := cmd.OutOrStdout().(*os.File)
	return ok && term.IsTerminal(int(out.Fd())) && os.Getenv("NO_COLOR") == "" && os.Getenv("TERM") != "dumb"
}

// loadRun reads a run folder, its shards, or a folder that holds its shards.
func loadRun(dirs ...string) (*results.Run, error) {
	run, err := results.Load(dirs[0], dirs[1:]...)
	if len(dirs) > 1 || !errors.Is(err, fs.ErrNotExist) {
		return run, err
	}
	shards := subfolders(dirs[0])
	if len(shards) == 0 {
		return nil, err
	}
	merged, mergeErr := results.Load(shards[0], shards[1:]...)
	if errors.Is(mergeErr, fs.ErrNotExist) {
		return nil, err
	}
	return merged, mergeErr
}

func subfolders(dir string) (paths []string) {
	entries, _ := os.ReadDir(dir)
	for _, e := range entries {
		if e.IsDir() {
			paths = append(paths, filepath.Join(dir, e.Name()))
		}
	}
	return paths
}
