package main

import (
	"cmp"
	"errors"

	"github.com/spf13/cobra"

	"github.com/podstall/podstall/reports"
	"github.com/podstall/podstall/reports/compare"
	"github.com/podstall/podstall/scenarios"
	"github.com/podstall/podstall/search"
)

type capacityFlags struct {
	searchFlags
	format   *formatFlag
	measure  gateFlags
	question search.CapacityQuery
	limit    string
}

func newCapacityCommand() *cobra.Command {
	var f capacityFlags
	cmd := &cobra.Command{
		Use:   "capacity SCENARIO --vary PATH --max LIMIT",
		Short: "Find the largest count at which a limit still holds",
		Long: `Raise one count of a scenario until a limit breaks, and narrow down where. The
answer is a count that holds and one that breaks, within 10% of each other or
adjacent, and the cause at the break.

Exit codes: 0 answered, 2 bad usage or input, 3 the trials did not settle it,
4 the harness or its cluster failed, 130 interrupted.`,
		Example: `  sudo podstall capacity my.yaml --vary batches.web.secrets.count --max 20s
  sudo podstall capacity my.yaml --vary batches.web.pods --metric kubeletMemory --max 200Mi`,
		Args: oneScenario,
		RunE: func(cmd *cobra.Command, args []string) error { return f.run(cmd, args[0]) },
	}
	f.register(cmd, "1h")
	f.format = addFormatFlag(cmd, reports.Text, reports.Markdown, reports.JSON)
	flags, q := cmd.Flags(), &f.question
	f.measure.registerMeasure(flags)
	flags.StringVar(&q.Path, "vary", "", "the count to raise, as a `path` such as batches.web.pods")
	flags.StringVar(&f.limit, "max", "", "the limit, as an `amount` such as 20s, 200Mi or 500")
	flags.IntVar(&q.UpTo, "up-to", 0, "the largest `count` to try (default: what the scenario allows)")
	flags.IntVar(&f.limits.MaxTrials, "max-trials", search.DefaultMaxTrials, "give up after this `number` of trials")
	return cmd
}

func (f *capacityFlags) run(cmd *cobra.Command, scenario string) (err error) {
	q := f.question
	if q.Path == "" || f.limit == "" {
		return errors.New("capacity needs --vary and --max, as in --vary batches.web.pods --max 20s")
	}
	if q.Gate, err = f.measure.measureOver(compare.DefaultGate()); err != nil {
		return err
	}
	q.Gate.Max = scenarios.Amount(f.limit)
	if err := q.Gate.Validate(); err != nil {
		return err
	}
	var capacity *search.Capacity
	err = f.search(cmd, scenario, func(lab search.Lab, cases []scenarios.Case) (err error) {
		q.Cases = cases
		capacity, err = lab.Capacity(cmd.Context(), q)
		return err
	})
	if capacity == nil {
		return err
	}
	return cmp.Or(printAnswer(cmd, f.format.Format, capacity), err)
}
