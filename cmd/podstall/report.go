package main

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/podstall/podstall/harness/results"
	"github.com/podstall/podstall/internal/lists"
	"github.com/podstall/podstall/internal/words"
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
	cmd.Flags().StringVar(&options.Batch, "batch", "", "show only the pods of the batch with this `name`")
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
		options.Color = styleFor(cmd).Color
		return reports.Write(cmd.OutOrStdout(), run, format.Format, options)
	}
	return cmd
}

// printReport writes the text report to standard output.
func printReport(cmd *cobra.Command, run *results.Run) error {
	return reports.Write(cmd.OutOrStdout(), run, reports.Text, styleFor(cmd))
}

// loadRun reads a run folder, its shards, or a folder that holds its shards.
func loadRun(dirs ...string) (*results.Run, error) {
	run, err := results.Load(dirs[0], dirs[1:]...)
	if len(dirs) > 1 || !errors.Is(err, fs.ErrNotExist) {
		return run, err
	}
	if err := refuseSearch(dirs[0]); err != nil {
		return nil, err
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

// refuseSearch says which subfolders to name, if dir is the folder of a search or holds several whole runs.
func refuseSearch(dir string) error {
	folder := os.DirFS(dir)
	manifests, _ := fs.Glob(folder, "*/run.json") // Only a malformed pattern fails.
	answers := lists.Filter([]string{"summary.md", "report.html", "upgrade.json", "hunt.json", "findings"},
		func(name string) bool { _, err := fs.Stat(folder, name); return err == nil })
	if len(manifests) == 0 || len(manifests) == 1 && len(answers) == 0 {
		return nil
	}
	runs := lists.Map(manifests, path.Dir)
	first := filepath.Join(dir, runs[0])
	if run, err := results.Load(first); err != nil || run.Shard.Count > 0 {
		return nil //nolint:nilerr // The caller loads the folder next, and reports what is wrong with it.
	}
	const most = 30
	if len(runs) > most {
		runs = append(runs[:most], fmt.Sprintf("%d more", len(runs)-most))
	}
	text := fmt.Sprintf("%s is not a run folder, but it holds %s: %s\nname one of them, such as %s",
		dir, words.Count(len(manifests), "run"), words.And(runs), first)
	if len(answers) > 0 {
		text += fmt.Sprintf("\nthe answer of the whole search is in %s, in %s", dir, words.And(answers))
	}
	return severalRuns(text)
}

// severalRuns is the error for a folder of runs, where one run is needed.
type severalRuns string

func (e severalRuns) Error() string { return string(e) }

func subfolders(dir string) []string {
	entries, _ := os.ReadDir(dir) // The caller reports a folder that cannot be read.
	folders := lists.Filter(entries, os.DirEntry.IsDir)
	return lists.Map(folders, func(e os.DirEntry) string { return filepath.Join(dir, e.Name()) })
}
