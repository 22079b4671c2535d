package main

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/podstall/podstall/harness/results"
	"github.com/podstall/podstall/reports"
	"github.com/podstall/podstall/reports/compare"
	"github.com/podstall/podstall/scenarios"
)

func newCompareCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "compare BASELINE [CANDIDATE]",
		Short: "Judge timings against a limit: pass, fail or inconclusive",
		Long: `Judge timings against a limit. Each argument is a run folder, a folder of one run's shards,
a CSV file, or - for CSV on standard input.

Given one run or all of its shards, each variant is judged against the first, round by round.
Given two, the second is judged against the first. Limits come from the flags, then from the
scenario's gate. The exit code is 0 for pass, 1 for fail and 3 for inconclusive.`,
		Example: `  podstall compare results/run --max-ratio 1.1 --min-delta 500ms
  podstall compare results/baseline results/today --format markdown
  podstall compare shard-1 shard-2 shard-3
  podstall compare timings.csv --metric started --stat p99 --max 5s`,
		Args: cobra.MinimumNArgs(1),
	}
	var limits gateFlags
	limits.register(cmd.Flags())
	format := addReportFormatFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		inputs, err := loadInputs(args)
		if err != nil {
			return err
		}
		gate, err := limits.over(storedGate(inputs), cmd.Flags())
		if err != nil {
			return err
		}
		result, err := compareInputs(cmd, inputs, gate)
		if err != nil {
			return err
		}
		if err := reports.WriteComparison(cmd.OutOrStdout(), result, format.Format, reports.Options{Color: wantsColor(cmd)}); err != nil {
			return err
		}
		// These formats have no place for a warning.
		if slices.Contains([]reports.Format{reports.CSV, reports.JUnit, reports.Benchstat, reports.SVG}, format.Format) {
			if err := reports.WriteWarnings(cmd.ErrOrStderr(), result); err != nil {
				return err
			}
		}
		return verdictError(result.Verdict)
	}
	return cmd
}

func verdictError(verdict compare.Verdict) error {
	switch verdict {
	case compare.Pass:
		return nil
	case compare.Fail:
		return exitError{code: exitFailed}
	}
	return exitError{code: exitInconclusive}
}

// A timingInput is a run or, if run is nil, a CSV file.
type timingInput struct {
	path string
	run  *results.Run
}

// loadInputs returns one input or two, as shards of one run count as one.
func loadInputs(args []string) ([]timingInput, error) {
	if len(args) > 2 {
		run, err := loadRun(args...)
		if err != nil {
			return nil, fmt.Errorf("more than two arguments must be the shards of one run: %w", err)
		}
		return []timingInput{{args[0], run}}, nil
	}
	inputs := make([]timingInput, len(args))
	for i, path := range args {
		inputs[i].path = path
		if info, err := os.Stat(path); err == nil && info.IsDir() {
			if inputs[i].run, err = loadRun(path); err != nil {
				return nil, err
			}
		}
	}
	if len(args) == 2 && !slices.ContainsFunc(inputs, func(in timingInput) bool { return in.run == nil || in.run.Shard.Count < 2 }) {
		// Two shards are never a baseline and a candidate: each is too small a part of its run.
		run, err := loadRun(args...)
		if errors.Is(err, results.ErrDifferentRuns) {
			err = fmt.Errorf("%w; run every shard with the same scenario and --seed", err)
		}
		return []timingInput{{args[0], run}}, err
	}
	return inputs, nil
}

// storedGate prefers the candidate's gate, as that is today's policy.
func storedGate(inputs []timingInput) scenarios.Gate {
	for _, in := range slices.Backward(inputs) {
		if in.run != nil && in.run.Scenario.Gate != nil {
			return compare.GateOf(in.run)
		}
	}
	return compare.DefaultGate()
}

func compareInputs(cmd *cobra.Command, inputs []timingInput, gate scenarios.Gate) (*compare.Result, error) {
	sources := make([]*compare.Source, len(inputs))
	for i, in := range inputs {
		var err error
		if sources[i], err = in.source(cmd, gate.Metric); err != nil {
			return nil, err
		}
	}
	if len(sources) == 2 {
		return compare.Between(sources[0], sources[1], gate)
	}
	return compare.Within(sources[0], gate)
}

func (in timingInput) source(cmd *cobra.Command, metric scenarios.Metric) (*compare.Source, error) {
	switch {
	case in.run != nil:
		return compare.FromRun(in.run, metric), nil
	case in.path == "-":
		return compare.ReadCSV(cmd.InOrStdin(), "standard input", metric)
	}
	file, err := os.Open(in.path)
	if err != nil {
		return nil, fmt.Errorf("%w; name a run folder or a CSV file", err)
	}
	src, err := compare.ReadCSV(file, in.path, metric)
	return src, errors.Join(err, file.Close())
}

// gateFlags replace the fields of a stored gate.
type gateFlags struct {
	metric, stat  string
	maxRatio      float64
	minDelta, max scenarios.Duration
}

func (f *gateFlags) register(flags *pflag.FlagSet) {
	usual := compare.DefaultGate()
	flags.StringVar(&f.metric, "metric", string(usual.Metric), "`time` to judge: started or ready")
	flags.StringVar(&f.stat, "stat", string(usual.Stat), "`statistic` of each trial's pods: p50, p95, p99 or max")
	flags.Float64Var(&f.maxRatio, "max-ratio", usual.MaxRatio, "largest allowed `ratio` of candidate to baseline")
	flags.TextVar(&f.minDelta, "min-delta", usual.MinDelta, "`duration` of slowdown that is too small to fail the ratio")
	flags.TextVar(&f.max, "max", usual.Max, "absolute limit on the candidate's statistic, as a `duration`; 0 is none")
}

func (f *gateFlags) over(gate scenarios.Gate, flags *pflag.FlagSet) (scenarios.Gate, error) {
	flags.Visit(func(given *pflag.Flag) {
		switch given.Name {
		case "metric":
			gate.Metric = scenarios.Metric(strings.ToLower(f.metric))
		case "stat":
			gate.Stat = scenarios.Stat(strings.ToLower(f.stat))
		case "max-ratio":
			gate.MaxRatio = f.maxRatio
		case "min-delta":
			gate.MinDelta = f.minDelta
		case "max":
			gate.Max = f.max
		}
	})
	return gate, compare.CheckGate(gate)
}
