package main

import (
	"cmp"

	"github.com/spf13/cobra"

	"github.com/podstall/podstall/reports"
	"github.com/podstall/podstall/scenarios"
	"github.com/podstall/podstall/search"
)

type adviseFlags struct {
	searchFlags
	format  *formatFlag
	measure gateFlags
}

func newAdviseCommand() *cobra.Command {
	var f adviseFlags
	cmd := &cobra.Command{
		Use:   "advise SCENARIO",
		Short: "Try the remedies for a scenario's waits, and rank them",
		Long: `Run a scenario, take the remedies of its findings and of its longest phase, try
each, and rank those that help by what they save. The best is confirmed on fresh
trials. The aim is what the scenario's symptom or first gate is about, unless
--metric names another.

Exit codes: 0 answered, even if nothing helps, 2 bad usage or input, 3 the budget
ended first, 4 the harness or its cluster failed, 130 interrupted.`,
		Example: `  sudo podstall advise captured.yaml --kubernetes 1.25.3
  sudo podstall advise my.yaml --budget 15m --format markdown > advice.md`,
		Args: oneScenario,
		RunE: func(cmd *cobra.Command, args []string) error { return f.run(cmd, args[0]) },
	}
	f.register(cmd, "1h")
	f.format = addFormatFlag(cmd, reports.Text, reports.Markdown, reports.JSON)
	f.measure.registerMeasure(cmd.Flags())
	return cmd
}

func (f *adviseFlags) run(cmd *cobra.Command, scenario string) error {
	var advice *search.Advice
	err := f.search(cmd, scenario, func(lab search.Lab, cases []scenarios.Case) error {
		aim, err := f.measure.measureOver(search.DefaultAim(&cases[0].Scenario))
		if err == nil {
			advice, err = lab.Advise(cmd.Context(), cases, aim)
		}
		return err
	})
	if advice == nil {
		return err
	}
	return cmp.Or(printAnswer(cmd, f.format.Format, advice), err)
}
