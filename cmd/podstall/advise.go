package main

import (
	"cmp"

	"github.com/spf13/cobra"

	"github.com/podstall/podstall/harness/results"
	"github.com/podstall/podstall/internal/quantity"
	"github.com/podstall/podstall/reports"
	"github.com/podstall/podstall/reports/compare"
	"github.com/podstall/podstall/reports/diagnose"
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
	budget, err := f.check(cmd)
	if err != nil {
		return err
	}
	plan, err := f.load(scenario)
	if err != nil {
		return err
	}
	aim, err := f.measure.measureOver(aimOf(&plan.Cases[0].Scenario))
	if err != nil {
		return err
	}
	folder, err := f.open(cmd, plan.Scenario.Name+"-advise")
	if err != nil {
		return err
	}
	folder.options.Cluster.Confirm = askOnce(folder.options.Cluster.Confirm)
	advice, err := folder.lab.Advise(cmd.Context(), search.Consultation{Cases: plan.Cases, Measure: measureOf(aim), Remedies: remediesFor, Budget: budget})
	if err = folder.close(cmd, err); advice == nil {
		return err
	}
	return cmp.Or(printAnswer(cmd, f.format.Format, advice), err)
}

// aimOf returns what a scenario complains of, or else what it guards.
func aimOf(s *scenarios.Scenario) scenarios.Gate {
	aim := compare.DefaultGate()
	switch y, gates := s.Symptom, s.AllGates(); {
	case y != nil && y.Above != "":
		aim.Metric, aim.Batch = y.Metric, y.Batch
	case y != nil && y.NotReadyAfter != 0:
		aim.Batch = y.Batch
	case y != nil && y.NotDeletedAfter != 0:
		aim.Metric, aim.Batch = scenarios.Metric(quantity.Deleted), y.Batch
	case len(gates) > 0:
		aim.Metric, aim.Stat, aim.Batch = gates[0].Metric, gates[0].Stat, gates[0].Batch
	}
	return aim
}

func remediesFor(t *results.Trial) ([]search.Remedy, error) {
	changes, err := diagnose.Changes(t)
	var remedies []search.Remedy
	for _, c := range changes {
		remedies = append(remedies, search.Remedy{Name: c.Name, Who: c.Who, Do: c.Do, Limit: c.Limit, For: c.For, Set: c.Set})
	}
	return remedies, harnessError(err)
}
