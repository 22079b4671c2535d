package main

import (
	"context"
	"errors"
	"fmt"
	"hash/crc32"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"github.com/spf13/cobra"

	"github.com/podstall/podstall/harness"
	"github.com/podstall/podstall/harness/results"
	"github.com/podstall/podstall/internal/quantity"
	"github.com/podstall/podstall/internal/render"
	"github.com/podstall/podstall/reports"
	"github.com/podstall/podstall/reports/diagnose"
	"github.com/podstall/podstall/scenarios"
	"github.com/podstall/podstall/search"
)

// searchFlags are the flags that every search has.
type searchFlags struct {
	scenario   scenarioFlags
	harness    harnessFlags
	variant    string
	confidence float64
	budget     string
}

func (f *searchFlags) register(cmd *cobra.Command, budget string) {
	f.scenario.register(cmd)
	f.harness.register(cmd)
	flags := cmd.Flags()
	flags.StringVar(&f.variant, "variant", "", "search only the variant of this `name`")
	flags.Float64Var(&f.confidence, "confidence", search.DefaultConfidence, "`probability` that the answer must reach")
	flags.StringVar(&f.budget, "budget", budget, "`duration` of the search; 0 is no limit")
	flags.Lookup("trials").Hidden = true
}

// check refuses bad flags before anything is fetched, and returns the budget.
func (f *searchFlags) check(cmd *cobra.Command) (time.Duration, error) {
	budget, err := quantity.ParseDuration(f.budget)
	switch {
	case err != nil || budget < 0:
		return 0, fmt.Errorf("--budget %q is not a length of time; write it as 30m or 2h", f.budget)
	case cmd.Flags().Changed("trials") && cmd.Flags().Lookup("trials").Hidden:
		return 0, fmt.Errorf("%s decides the number of trials itself; use --budget or --confidence", cmd.Name())
	}
	return budget, nil
}

// An answer is what a search found, in each format but JSON.
type answer interface {
	String() string
	Markdown() string
}

func printAnswer(cmd *cobra.Command, format reports.Format, a answer) (err error) {
	switch out := cmd.OutOrStdout(); format {
	case reports.JSON:
		err = render.JSON(out, a)
	case reports.Markdown:
		_, err = fmt.Fprint(out, a.Markdown())
	default:
		_, err = fmt.Fprint(out, a)
	}
	return err
}

func (f *searchFlags) onExisting() bool {
	return strings.EqualFold(string(f.harness.options.Provider), string(harness.Existing))
}

// load returns the scenario's plan, with only the variant that was asked for.
func (f *searchFlags) load(fileOrName string) (*scenarios.Plan, error) {
	plan, err := f.scenario.load(fileOrName)
	if err != nil || f.variant == "" {
		return plan, err
	}
	c, err := caseNamed(plan, f.variant)
	if err != nil {
		return nil, err
	}
	plan.Cases = []scenarios.Case{c}
	return plan, nil
}

// A searchFolder holds a run folder for each candidate of a search.
type searchFolder struct {
	options harness.Options
	display *display
	lab     search.Lab
}

func (f *searchFlags) open(cmd *cobra.Command, name string) (*searchFolder, error) {
	options, display, err := f.harness.resolve(cmd, name)
	if err != nil {
		return nil, err
	}
	if entries, _ := os.ReadDir(options.Out); len(entries) > 0 && !options.Resume {
		return nil, fmt.Errorf("%s is not empty; name another folder with --out, or finish its search with --resume", options.Out)
	}
	s := &searchFolder{options: options, display: display}
	s.lab = search.Lab{
		Parallel: options.Parallel, Confidence: f.confidence, Note: display.Note,
		Stored: func(name string) int {
			// A folder that is damaged is reported when it is run.
			if run, err := results.Load(filepath.Join(options.Out, name)); err == nil {
				return len(run.Trials)
			}
			return 0
		},
		Run: func(ctx context.Context, name string, plan scenarios.Plan, rounds int) (*results.Run, error) {
			o := s.options
			o.Extend = func(*results.Run) int { return rounds }
			return runCandidate(ctx, name, plan, o)
		},
	}
	return s, nil
}

// askOnce lets one answer stand for all runs, of a search that never creates more than at first.
func askOnce(confirm func(summary string) bool) func(string) bool {
	var once sync.Once
	var agreed bool
	return func(summary string) bool {
		once.Do(func() { agreed = confirm(summary) })
		return agreed
	}
}

// runCandidate starts or continues the named run below o.Out.
func runCandidate(ctx context.Context, name string, plan scenarios.Plan, o harness.Options) (*results.Run, error) {
	o.Out, o.Resume = filepath.Join(o.Out, name), true
	if o.Seed != 0 {
		// Trials with the same seed would have the same jitter, and not be fresh.
		o.Seed += uint64(crc32.ChecksumIEEE([]byte(name)))
	}
	run, err := harness.Run(ctx, &plan, o)
	// A release may be listed and yet not be fetched: its run then never begins.
	if err != nil && (run == nil || harness.IsRefusal(err)) && ctx.Err() == nil && !errors.Is(err, results.ErrInUse) {
		return nil, fmt.Errorf("%w: %w", search.ErrCannotRun, harnessError(err))
	}
	return run, harnessError(err)
}

// strongestCause is empty for a trial with no finding.
func strongestCause(t *results.Trial) (string, error) {
	diagnosis, err := diagnose.Trial(t)
	if err != nil || len(diagnosis.Findings) == 0 {
		return "", harnessError(err)
	}
	return string(diagnosis.Findings[0].Cause), nil
}

// close ends the display, says where the trials are, and gives a search's error
// its exit code.
func (s *searchFolder) close(cmd *cobra.Command, err error) error {
	s.display.Close()
	if entries, _ := os.ReadDir(s.options.Out); len(entries) > 0 {
		cmd.PrintErrf("\nTrials: %s, one run folder a candidate\n", s.options.Out)
	}
	switch {
	case err != nil && cmd.Context().Err() != nil:
		return fmt.Errorf("interrupted; to go on, repeat the command with --resume --out %s", s.options.Out)
	case errors.Is(err, search.ErrInvalidTrials):
		return exitError{exitBroken, err}
	case errors.Is(err, search.ErrNoAnswer):
		return exitError{exitInconclusive, err}
	}
	return err
}
