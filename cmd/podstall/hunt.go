package main

import (
	"errors"

	"github.com/spf13/cobra"

	"github.com/podstall/podstall/reports"
	"github.com/podstall/podstall/scenarios"
	"github.com/podstall/podstall/search"
)

func newHuntCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "hunt",
		Short: "Search for kubelet bugs with generated pods, steps and faults",
		Long: `Generate pods, steps and faults from a seed, run them on real clusters, and check
Kubernetes' invariants for every pod. A case that violates an invariant is
repeated alone, shrunk, tried on the other releases, and written as a scenario.

Exit codes: 0 no new bug was confirmed, 1 a new bug was confirmed,
2 bad usage or input, 4 the harness or its cluster failed, 130 interrupted.`,
		Example: `  sudo podstall hunt --kubernetes 1.34.3 --budget 1h
  sudo podstall hunt --kubernetes 1.33.4,1.34.3 --around captured.yaml
  sudo podstall hunt --kubelet mine=./build --seed 7 --shard 1/4`,
	}
	f, format := addSearchFlags(cmd, "20m"), addFormatFlag(cmd, reports.Text, reports.Markdown, reports.JSON)
	f.generates = true
	var around, shard string
	flags := cmd.Flags()
	flags.StringVar(&around, "around", "", "vary the pods of this `scenario`")
	flags.StringVar(&shard, "shard", "", "run only part `I/N` of the cases")
	flags.Lookup("seed").Usage = "`number` that decides the cases (default random)"
	flags.Lookup("parallel").DefValue, f.harness.parallel = "auto", "auto"
	cmd.Args = func(_ *cobra.Command, args []string) error {
		if len(args) > 0 {
			return errors.New("hunt makes its own scenarios; to vary one of yours, use --around " + args[0])
		}
		return nil
	}
	cmd.RunE = func(cmd *cobra.Command, _ []string) (err error) {
		q := search.HuntQuery{Around: around != ""}
		if q.Shard, err = parseShard(shard); err != nil {
			return err
		}
		if !q.Around {
			f.plan = search.HuntPlan
		}
		var found *search.Hunt
		err = answer(cmd, f, around, func(lab search.Lab, cases []scenarios.Case) (*search.Hunt, error) {
			q.Cases = cases
			return lab.Hunt(cmd.Context(), q)
		}, func(h *search.Hunt) error {
			found = h
			return printAnswer(cmd, format.Format, h)
		})
		if found != nil && found.New() > 0 && cmd.Context().Err() == nil {
			return exitError{reports.ExitFailed, err}
		}
		return err
	}
	return cmd
}
