package main

import (
	"errors"

	"github.com/spf13/cobra"

	"github.com/podstall/podstall/reports"
	"github.com/podstall/podstall/reports/compare"
	"github.com/podstall/podstall/scenarios"
	"github.com/podstall/podstall/search"
)

func newCapacityCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "capacity SCENARIO --vary PATH --max LIMIT",
		Short: "Find the largest count at which a limit still holds",
		Long: `Raise one count of a scenario, such as its pods, until a limit is exceeded. The
answer is a count at which the limit holds, a count at which it breaks, and the
cause of the break. The two counts are adjacent, or within 10% of each other.

Exit codes: 0 answered, 2 bad usage or input, 3 no such pair of counts was
found, 4 the harness or its cluster failed, 130 interrupted.`,
		Example: `  sudo podstall capacity my.yaml --vary batches.web.secrets.count --max 20s
  sudo podstall capacity my.yaml --vary batches.web.pods --metric kubeletMemory --max 200Mi`,
	}
	f, format := addSearchFlags(cmd, "1h"), addFormatFlag(cmd, reports.Text, reports.Markdown, reports.JSON)
	var q search.CapacityQuery
	flags, measure := cmd.Flags(), addMeasureFlags(cmd.Flags())
	flags.StringVar(&q.Path, "vary", "", "the count to raise, as a `path` such as batches.web.pods")
	flags.StringVar(&measure.max, "max", "", "the limit, as an `amount` such as 20s, 200Mi or 500")
	flags.IntVar(&q.UpTo, "up-to", 0, "the largest `count` to try (default: what the scenario allows)")
	flags.IntVar(&f.limits.MaxTrials, "max-trials", search.DefaultMaxTrials, "give up after this `number` of trials")
	cmd.RunE = func(cmd *cobra.Command, args []string) (err error) {
		if q.Path == "" || measure.max == "" {
			return errors.New("capacity needs --vary and --max, as in --vary batches.web.pods --max 20s")
		}
		if q.Gate, err = measure.measureOver(compare.DefaultGate()); err != nil {
			return err
		}
		return answer(cmd, f, args[0], func(lab search.Lab, cases []scenarios.Case) (*search.Capacity, error) {
			q.Cases = cases
			return lab.Capacity(cmd.Context(), q)
		}, func(c *search.Capacity) error { return printAnswer(cmd, format.Format, c) })
	}
	return cmd
}
