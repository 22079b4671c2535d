package main

import (
	"errors"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/podstall/podstall/internal/quantity"
	"github.com/podstall/podstall/reports"
	"github.com/podstall/podstall/reports/render"
	"github.com/podstall/podstall/scenarios"
	"github.com/podstall/podstall/search"
)

// searchFlags are the flags that every search has.
type searchFlags struct {
	scenario        scenarioFlags
	harness         harnessFlags
	limits          search.Limits
	variant, budget string
	// out is the folder of the search, once it has begun.
	out string
}

func (f *searchFlags) register(cmd *cobra.Command, budget string) {
	f.scenario.register(cmd)
	f.harness.register(cmd)
	flags := cmd.Flags()
	flags.StringVar(&f.variant, "variant", "", "search only the variant of this `name`")
	flags.Float64Var(&f.limits.Confidence, "confidence", search.DefaultConfidence,
		"`probability` that the answer must reach")
	flags.StringVar(&f.budget, "budget", budget, "`duration` of the search; 0 is no limit")
	flags.Lookup("trials").Hidden = true
}

// A question runs one search on a scenario's variants.
type question func(search.Lab, []scenarios.Case) error

// search asks a question about a scenario, shows the progress, and gives an error its exit code.
func (f *searchFlags) search(cmd *cobra.Command, scenario string, ask question) (err error) {
	if f.limits.Budget, err = quantity.ParseDuration(f.budget); err != nil || f.limits.Budget < 0 {
		return fmt.Errorf("--budget %q is not a length of time; write it as 30m or 2h", f.budget)
	}
	if trials := cmd.Flags().Lookup("trials"); trials.Changed && trials.Hidden {
		return fmt.Errorf("%s decides the number of trials itself; use --budget or --confidence", cmd.Name())
	}
	plan, err := f.scenario.load(scenario)
	if err != nil {
		return err
	}
	if f.variant != "" {
		c, err := caseNamed(plan, f.variant)
		if err != nil {
			return err
		}
		plan.Cases = []scenarios.Case{c}
	}
	options, display, err := f.harness.resolve(cmd, plan.Scenario.Name+"-"+cmd.Name())
	if err != nil {
		return err
	}
	lab, err := search.NewLab(options, f.limits)
	if err != nil {
		return err
	}
	f.out, err = options.Out, ask(lab, plan.Cases)
	display.Close()
	if entries, _ := os.ReadDir(f.out); len(entries) > 0 {
		cmd.PrintErrf("\nTrials: %s, one run folder a candidate\n", f.out)
	}
	switch {
	case err != nil && cmd.Context().Err() != nil:
		return fmt.Errorf("interrupted; to go on, repeat the command with --resume --out %s", f.out)
	case errors.As(err, new(search.HarnessError)):
		return exitError{reports.ExitBroken, err}
	case errors.Is(err, search.ErrNoAnswer):
		return exitError{reports.ExitInconclusive, err}
	}
	return err
}

func printAnswer(cmd *cobra.Command, format reports.Format, answer interface{ Document() render.Document }) error {
	switch format {
	case reports.JSON:
		return render.JSON(cmd.OutOrStdout(), answer)
	case reports.Markdown:
		return render.Markdown(cmd.OutOrStdout(), answer.Document())
	}
	return render.Text(cmd.OutOrStdout(), answer.Document())
}
