package main

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/podstall/podstall/harness"
	"github.com/podstall/podstall/harness/results"
	"github.com/podstall/podstall/internal/sudo"
	"github.com/podstall/podstall/internal/words"
	"github.com/podstall/podstall/reports"
	"github.com/podstall/podstall/reports/compare"
	"github.com/podstall/podstall/scenarios"
)

type runFlags struct {
	scenario scenarioFlags
	harness  harnessFlags
	shard    string
	dryRun   bool
}

func newRunCommand(commandLine []string) *cobra.Command {
	var f runFlags
	cmd := &cobra.Command{
		Use:   "run SCENARIO",
		Short: "Run a scenario on real clusters and report on it",
		Long: `Run a scenario, from a file or built in, on a fresh cluster for each trial.

Exit codes: 0 done, 1 the gate failed or expect was not met, 2 bad usage or
input, 3 inconclusive, 4 the harness or its cluster failed, 130 interrupted.`,
		Example: `  sudo podstall run quickstart
  sudo podstall run secret-stall --kubernetes 1.21.2,1.34.3
  sudo podstall run my.yaml --kubelet base=./a,fix=./b --trials 10
  podstall run my.yaml --provider existing --context staging --node-selector pool=test
  podstall run spark-secrets --dry-run`,
		Args: oneScenario,
		RunE: func(cmd *cobra.Command, args []string) error { return f.run(cmd, args[0]) },
	}
	f.harness.options.Command = commandLine
	f.scenario.register(cmd)
	f.harness.register(cmd)
	// A variant's first trial may be repeated alone, which pays only if more follow, or if pods will wait long.
	f.harness.poolByDefault(cmd, func(p *scenarios.Plan) bool { return p.Scenario.Trials > 2 || hasTimeLimit(p) })
	flags := cmd.Flags()
	flags.StringVar(&f.shard, "shard", "",
		"run only part `I/N` of the rounds; give all parts to compare for the verdict")
	flags.BoolVar(&f.dryRun, "dry-run", false, "show the trials, time, objects and downloads, and stop")
	flags.BoolVar(&f.harness.options.Keep, "keep", false, "leave the last trial's cluster running")
	flags.BoolVar(&f.harness.options.NoEvidence, "no-evidence", false, "collect no metrics or profiles")
	flags.BoolVar(&f.harness.options.Profile, "profile", false,
		"record each kubelet's CPU for the whole trial, and its heap")
	return cmd
}

func (f *runFlags) run(cmd *cobra.Command, scenario string) error {
	plan, err := f.scenario.load(scenario)
	if err != nil {
		return err
	}
	options, display, err := f.harness.resolve(cmd, plan, plan.Scenario.Name)
	if err != nil {
		return err
	}
	if options.Shard, err = parseShard(f.shard); err != nil {
		return err
	}
	for _, warning := range compare.PlanWarnings(*plan) {
		display.Note("warning: " + warning)
	}
	if f.dryRun {
		forecast, err := harness.Preview(cmd.Context(), plan, options)
		if err != nil {
			return harnessError(err)
		}
		plan.Cases = forecast.Cases
		return printForecast(cmd, forecast, runTime(plan, options))
	}
	// A resumed run lacks an unknown part of its trials, and an existing cluster merges variants.
	if !options.Resume && options.Provider != harness.Existing {
		display.estimate = "this run will take " + runTime(plan, options)
		if options.Shard.Count == 0 && options.Parallel <= len(plan.Cases) {
			display.planned, display.perRound = len(plan.Cases)*plan.Scenario.Trials, len(plan.Cases)
		}
	}
	options.Extend = compare.Rounds
	run, err := harness.Run(cmd.Context(), plan, options)
	display.Close()
	if run == nil {
		return harnessError(err)
	}
	if err != nil {
		return cutShort(cmd, run, err)
	}
	if err := errors.Join(printReport(cmd, run), writeHTML(cmd, run)); err != nil {
		return exitError{reports.ExitBroken, err}
	}
	if code, why := reports.Judge(run); code != reports.ExitOK {
		return exitError{code, errors.New(why)}
	}
	return nil
}

func runTime(plan *scenarios.Plan, o harness.Options) string {
	estimate := plan.RunTime(o.Shard.Count, o.Parallel)
	if o.Pool != nil {
		// A busy machine may have room for only one trial at a time.
		estimate.Most = plan.RunTime(o.Shard.Count, 1).Most
		// Clusters start one after another, so the run takes as long as one with empty trials.
		starts := scenarios.Plan{Scenario: plan.Scenario, Cases: make([]scenarios.Case, len(plan.Cases))}
		estimate.Least = max(estimate.Least, starts.RunTime(o.Shard.Count, 1).Least)
	}
	return explained(estimate)
}

func explained(e scenarios.Estimate) string {
	return fmt.Sprintf("from about %s, if pods start at once, to about %s, if they wait for the timeout",
		scenarios.Roughly(e.Least), scenarios.Roughly(e.Most))
}

// cutShort ends a run that did not finish. It can never pass, as the missing
// trials might not have, but those that were finished may prove a failure.
func cutShort(cmd *cobra.Command, run *results.Run, err error) error {
	if harness.IsRefusal(err) {
		return err
	}
	code := reports.ExitBroken
	if cmd.Context().Err() != nil {
		err = errors.New("interrupted")
	} else if judged, why := reports.Judge(run); judged == reports.ExitFailed {
		code, err = reports.ExitFailed, errors.Join(errors.New(why), err, printReport(cmd, run))
	}
	const hint = "%d finished trial(s) are kept; to continue, repeat the command with --resume --out %s"
	return exitError{code, fmt.Errorf("%w\n"+hint, err, len(run.Trials), run.Dirs[0])}
}

func writeHTML(cmd *cobra.Command, run *results.Run) error {
	var page bytes.Buffer
	if err := reports.Write(&page, run, reports.HTML, reports.Options{}); err != nil {
		return err
	}
	file := filepath.Join(run.Dirs[0], "report.html")
	if err := errors.Join(os.WriteFile(file, page.Bytes(), 0o644), sudo.GiveContents(run.Dirs[0])); err != nil {
		return err
	}
	cmd.PrintErrf("\nResults: %s\nReport:  %s\n", run.Dirs[0], file)
	return nil
}

func parseShard(text string) (shard results.Shard, err error) {
	if text == "" {
		return shard, nil
	}
	index, count, _ := strings.Cut(text, "/")
	if shard.Index, err = strconv.Atoi(index); err == nil {
		shard.Count, err = strconv.Atoi(count)
	}
	if err != nil || shard.Count < 1 {
		return shard, fmt.Errorf("--shard %q is not valid; write it as I/N, such as 1/4", text)
	}
	return shard, nil
}

func printForecast(cmd *cobra.Command, f *harness.Forecast, duration string) error {
	for _, warning := range f.Warnings {
		cmd.PrintErrln("warning:", printable(warning))
	}
	out := tabwriter.NewWriter(cmd.OutOrStdout(), 0, 0, 2, ' ', 0)
	fmt.Fprintf(out, "Provider:\t%s\n", f.Provider)
	fmt.Fprintf(out, "Trials:\t%d (%s in %s)\n",
		len(f.Cases)*len(f.Rounds), words.Count(len(f.Cases), "variant"), words.Count(len(f.Rounds), "round"))
	fmt.Fprintf(out, "Time:\t%s\n", duration)
	fmt.Fprintf(out, "To fetch:\t%s\n", cmp.Or(strings.Join(f.Fetch, ", "), "nothing"))
	fmt.Fprintln(out, "\nVARIANT\tNODES\tTIMEOUT\tOBJECTS IN EACH TRIAL")
	for _, c := range f.Cases {
		fmt.Fprintf(out, "%s\t%d\t%s\t%s\n", c.Name, c.Scenario.Cluster.Nodes, c.Scenario.Timeout, c.Scenario.Counts())
	}
	return out.Flush()
}
