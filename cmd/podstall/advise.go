package main

import (
	"github.com/spf13/cobra"

	"github.com/podstall/podstall/reports"
	"github.com/podstall/podstall/scenarios"
	"github.com/podstall/podstall/search"
)

func newAdviseCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "advise SCENARIO",
		Short: "Try the remedies for a scenario's waits, and rank them",
		Long: `Run a scenario, and diagnose it. Try each remedy for its findings and its longest
phase, and rank the remedies by what they save. The best is confirmed with new
trials. The quantity to lower is that of the scenario's symptom or first gate,
unless --metric names another.

Exit codes: 0 answered, even if nothing helps, 2 bad usage or input, 3 the budget
ended first, 4 the harness or its cluster failed, 130 interrupted.`,
		Example: `  sudo podstall advise captured.yaml --kubernetes 1.25.3
  sudo podstall advise my.yaml --budget 15m --format markdown > advice.md`,
	}
	f, format := addSearchFlags(cmd, "1h"), addFormatFlag(cmd, reports.Text, reports.Markdown, reports.JSON)
	measure := addMeasureFlags(cmd.Flags())
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		return answer(cmd, f, args[0], func(lab search.Lab, cases []scenarios.Case) (*search.Advice, error) {
			aim, err := measure.measureOver(search.DefaultAim(&cases[0].Scenario))
			if err != nil {
				return nil, err
			}
			return lab.Advise(cmd.Context(), cases, aim)
		}, func(a *search.Advice) error { return printAnswer(cmd, format.Format, a) })
	}
	return cmd
}
