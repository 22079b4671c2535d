package main

import (
	"errors"
	"fmt"
	"os"
	"slices"

	"github.com/spf13/cobra"

	"github.com/podstall/podstall/harness/results"
	"github.com/podstall/podstall/reports"
	"github.com/podstall/podstall/reports/compare"
	"github.com/podstall/podstall/reports/render/escape"
	"github.com/podstall/podstall/scenarios"
)

func newCompareCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "compare BASELINE [CANDIDATE]",
		Short: "Compare timings with a baseline or a limit: pass, fail or inconclusive",
		Long: `Compare timings with a baseline or a limit. Each argument is a run folder, a folder of one
run's shards, a CSV file, or - for CSV on standard input.

With one run, or all of its shards, each variant is compared with the first, round by round, and
the scenario's expect is checked too. With two runs, the second is compared with the first.

The limits are those of the scenario's gates. --metric and --batch choose among the gates, and the
other flags change their limits. For any metric, a candidate does not pass if its pods do worse.

The exit code is 0 for pass, 1 for fail and 3 for inconclusive.`,
		Example: `  podstall compare results/run --max-ratio 1.1 --min-delta 500ms
  podstall compare results/baseline results/today --format markdown
  podstall compare shard-1 shard-2 shard-3
  podstall compare timings.csv --baseline v1.33
  podstall compare timings.csv --metric started --stat p99 --max 5s --max-ratio none
  podstall compare results/run --metric kubeletMemory --max-ratio 1.1 --min-delta 20Mi`,
		Args: cobra.MinimumNArgs(1),
	}
	limits := addGateFlags(cmd.Flags())
	baseline := cmd.Flags().String("baseline", "",
		"`name` of the variant that the others are compared with (default: the first)")
	format := addFormatFlag(cmd, reports.Formats()...)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		sources, err := loadSources(cmd, args)
		switch {
		case err != nil || *baseline == "":
		case len(sources) == 2: // The baseline is then a variant of the first.
			err = sources[0].KeepOnly(*baseline)
		default:
			err = sources[0].UseBaseline(*baseline)
		}
		if err != nil {
			return err
		}
		result, err := decide(sources, limits)
		if err != nil {
			return err
		}
		result.Violations, result.NewMessages = compare.Breaches(sources...), compare.NewMessages(sources...)
		if err := reports.WriteComparison(cmd.OutOrStdout(), result, format.Format, styleFor(cmd)); err != nil {
			return err
		}
		// The other formats have no place for a warning.
		showWarnings := []reports.Format{reports.Text, reports.Markdown, reports.HTML, reports.JSON}
		if !slices.Contains(showWarnings, format.Format) {
			for _, warning := range result.Warnings {
				cmd.PrintErrln("warning:", escape.Terminal(warning))
			}
		}
		if code := reports.ExitCode(result.Verdict); code != reports.ExitOK {
			return exitError{code: code}
		}
		return nil
	}
	return cmd
}

// loadSources returns one source or two, as the shards of one run count as one.
func loadSources(cmd *cobra.Command, args []string) (sources []*compare.Source, _ error) {
	if len(args) <= 2 {
		for _, path := range args {
			src, err := loadSource(cmd, path)
			if err != nil {
				return nil, err
			}
			sources = append(sources, src)
		}
		// Two shards are never a baseline and a candidate: each is too small a part of its run.
		if len(sources) == 1 || !sources[0].IsShard() || !sources[1].IsShard() {
			return sources, nil
		}
	}
	switch run, err := loadRun(args...); {
	case err == nil:
		return []*compare.Source{compare.FromRun(run)}, nil
	case len(args) > 2:
		return nil, fmt.Errorf("more than two arguments must be the shards of one run: %w", err)
	case errors.Is(err, results.ErrDifferentRuns):
		return nil, fmt.Errorf("%w; run every shard with the same scenario and --seed", err)
	default:
		return nil, err
	}
}

func loadSource(cmd *cobra.Command, path string) (*compare.Source, error) {
	if path == "-" {
		return compare.ReadCSV(cmd.InOrStdin(), "standard input")
	}
	if isFolder(path) {
		run, err := loadRun(path)
		if err != nil {
			return nil, err
		}
		return compare.FromRun(run), nil
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, fmt.Errorf("%w; name a run folder or a CSV file", err)
	}
	defer func() { _ = file.Close() }() // It was only read.
	return compare.ReadCSV(file, path)
}

// decide judges what the flags ask for, or else what the scenario does. Of two
// scenarios the candidate's gates count, as they are today's policy.
func decide(sources []*compare.Source, limits *gateFlags) (*compare.Result, error) {
	var gates []scenarios.Gate
	for _, src := range sources {
		if stored := src.Gates(); stored != nil {
			gates = stored
		}
	}
	if gates == nil && len(sources) == 1 && sources[0].Expect() != nil && !limits.given() {
		result, err := compare.Decide(nil, sources...)
		if err == nil {
			result.Warnings = []string{"The scenario has no gate, so only its expect was judged. " +
				"To compare its times as well, give a limit such as --max-ratio 1.2."}
		}
		return result, err
	}
	if gates == nil {
		gates = []scenarios.Gate{compare.DefaultGate()}
	}
	gates, err := limits.over(gates)
	if err != nil {
		return nil, err
	}
	return compare.Decide(gates, sources...)
}
