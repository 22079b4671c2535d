package main

import (
	"errors"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/podstall/podstall/internal/quantity"
	"github.com/podstall/podstall/reports"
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
	// plan, if set, takes the place of a scenario that the user names.
	plan func(...scenarios.Override) (*scenarios.Plan, error)
	// generates is set for a search that makes its own scenarios, whose times are not known beforehand.
	generates bool
}

// addSearchFlags makes cmd a search, with a default budget.
func addSearchFlags(cmd *cobra.Command, budget string) *searchFlags {
	f := &searchFlags{}
	cmd.Args = oneScenario
	f.scenario.register(cmd)
	f.harness.register(cmd)
	flags := cmd.Flags()
	flags.StringVar(&f.variant, "variant", "", "search only the variant with this `name`")
	flags.Float64Var(&f.limits.Confidence, "confidence", search.DefaultConfidence,
		"required `probability` that the answer is right")
	flags.StringVar(&f.budget, "budget", budget, "start no trial after this `duration`; 0 is no limit")
	flags.Lookup("trials").Hidden = true
	return f
}

// A question runs one search on a scenario's variants. It may give part of an answer beside its error.
type question[T any] func(search.Lab, []scenarios.Case) (*T, error)

// answer asks a question about a scenario, shows the progress and the answer, and gives an error its exit code.
func answer[T any](cmd *cobra.Command, f *searchFlags, scenario string, ask question[T], show func(*T) error) error {
	var err error
	if f.limits.Budget, err = quantity.ParseDuration(f.budget); err != nil || f.limits.Budget < 0 {
		return fmt.Errorf("--budget %q is not a duration; write it as 30m or 2h", f.budget)
	}
	if trials := cmd.Flags().Lookup("trials"); trials.Changed && trials.Hidden {
		return fmt.Errorf("%s decides the number of trials itself; use --budget or --confidence", cmd.Name())
	}
	plan, err := f.load(scenario)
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
	options, display, err := f.harness.resolve(cmd, plan, plan.Scenario.Name+"-"+cmd.Name())
	if err != nil {
		return err
	}
	lab, err := search.NewLab(options, f.limits)
	if err != nil {
		return err
	}
	f.out, display.estimate = options.Out, f.estimate(plan)
	found, err := ask(lab, plan.Cases)
	display.Close()
	if entries, _ := os.ReadDir(f.out); len(entries) > 0 {
		cmd.PrintErrf("\nTrials: %s, with one run folder for each scenario that was tried\n", f.out)
	}
	if found != nil {
		if err := show(found); err != nil {
			return err
		}
	}
	switch {
	case err != nil && cmd.Context().Err() != nil:
		return fmt.Errorf("interrupted; to continue, repeat the command with --resume --out %s", f.out)
	case errors.As(err, new(search.HarnessError)):
		return exitError{reports.ExitBroken, err}
	case errors.Is(err, search.ErrNoAnswer):
		return exitError{reports.ExitInconclusive, err}
	}
	return err
}

func (f *searchFlags) load(scenario string) (*scenarios.Plan, error) {
	if f.plan == nil {
		return f.scenario.load(scenario)
	}
	overrides, err := f.scenario.overrides()
	if err != nil {
		return nil, err
	}
	return f.plan(overrides...)
}

// estimate gives limits: the number of trials that a search needs depends on their results.
func (f *searchFlags) estimate(plan *scenarios.Plan) string {
	text := "this search has no time limit; --budget sets one"
	if f.limits.Budget > 0 {
		text = "this search starts trials for at most " + scenarios.Roughly(f.limits.Budget) + "; --budget changes that"
	}
	if f.generates {
		return text
	}
	return text + "\neach trial takes " + explained(plan.Cases[0].Scenario.TrialTime())
}

func printAnswer(cmd *cobra.Command, format reports.Format, answer reports.Answer) error {
	return reports.WriteAnswer(cmd.OutOrStdout(), answer, format, styleFor(cmd))
}
