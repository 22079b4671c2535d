package main

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/podstall/podstall/internal/lists"
	"github.com/podstall/podstall/reports"
	"github.com/podstall/podstall/reports/render"
	"github.com/podstall/podstall/scenarios"
	"github.com/podstall/podstall/search"
)

func newBisectCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "bisect SCENARIO --good VERSION --bad VERSION",
		Short: "Find the release or commit in which a bug began or was fixed",
		Long: `Find the release in which a scenario's symptom began or, if --good is the newer
one, in which it was fixed. Both ends are checked first, and trials are repeated
until the answer reaches --confidence.

With --repo, the ends are revisions and the answer is a commit. --build builds
each commit in a separate work tree, as the user who called sudo.

Exit codes: 0 answered, 2 bad usage or input, 3 the trials support no answer,
4 the harness or its cluster failed, 130 interrupted.`,
		Example: `  sudo podstall bisect secret-stall --good 1.18.8 --bad 1.21.2
  sudo podstall bisect secret-stall --good 1.34.3 --bad 1.21.2 --format json
  sudo podstall bisect my.yaml --component containerd --good 1.6.20 --bad 2.3.4 --gate
  sudo podstall bisect my.yaml --good 1.29 --bad 1.34 --out hunt --resume
  sudo podstall bisect my.yaml --repo ~/kubernetes --good v1.31.4 --bad v1.32.0 --kubernetes 1.32 \
    --build 'make WHAT=cmd/kubelet && cp _output/bin/kubelet "$PODSTALL_OUT"'`,
	}
	f, format := addSearchFlags(cmd, "0"), addFormatFlag(cmd, reports.Text, reports.JSON)
	flags, q := cmd.Flags(), search.Bisection{}
	flags.StringVar(&q.Good, "good", "", "a `version` or, with --repo, a revision without the bug")
	flags.StringVar(&q.Bad, "bad", "", "a `version` or, with --repo, a revision with the bug")
	flags.StringVar((*string)(&q.Component), "component", "",
		"`what` to vary: kubernetes (the default), kubelet or containerd")
	flags.IntVar(&f.limits.MaxTrials, "max-trials", search.DefaultMaxTrials,
		"give up after this `number` of trials, or of gated runs")
	flags.BoolVar(&q.Gate, "gate", false,
		"compare each version with --good by the gate, even if the scenario has a symptom")
	flags.StringVar(&q.Repo, "repo", "", "search the commits of the git repository in this `folder`")
	flags.StringVar(&q.Build, "build", "", "with --repo: the shell `command` that builds a commit into $PODSTALL_OUT")
	// Trying many commits at once would mean many more builds.
	f.harness.poolByDefault(cmd, func(p *scenarios.Plan) bool { return q.Repo == "" && hasTimeLimit(p) })
	flags.Lookup("trials").Hidden = false
	flags.Lookup("trials").Usage = "`number` of rounds in each gated run"
	cmd.RunE = func(cmd *cobra.Command, args []string) error { return bisect(cmd, f, args[0], q, format.Format) }
	return cmd
}

func bisect(cmd *cobra.Command, f *searchFlags, scenario string, q search.Bisection, format reports.Format) error {
	q.Component = search.Component(strings.ToLower(string(q.Component)))
	hasFlag := func(c search.Component) bool { return cmd.Flags().Changed(string(c)) }
	q.Pinned = lists.Filter(search.Components(), hasFlag)
	switch {
	case q.Good == "" || q.Bad == "":
		return errors.New("bisect needs both ends, as in --good 1.20.3 --bad 1.21.2; " +
			"`podstall versions` lists the releases")
	case (q.Repo == "") != (q.Build == ""):
		return errors.New(`--repo and --build go together, as in --repo . --build 'make && cp kubelet "$PODSTALL_OUT"'`)
	case q.Component == "" || q.Component == search.Kubernetes:
		// A captured scenario may pin its kubelet, but without --kubelet it must follow the bisected release.
		f.scenario.set = slices.Insert(f.scenario.set, 0, "cluster.kubelet=null")
	}
	return answer(cmd, f, scenario, func(lab search.Lab, cases []scenarios.Case) (*search.Flip, error) {
		if q.Cases = cases; !q.UsesGate() && cmd.Flags().Changed("trials") {
			return nil, errors.New("a search by symptom decides the number of trials itself; " +
				"use --confidence or --max-trials")
		}
		return lab.Bisect(cmd.Context(), q)
	}, func(flip *search.Flip) error {
		if format == reports.JSON {
			return render.JSON(cmd.OutOrStdout(), flip)
		}
		_, err := fmt.Fprint(cmd.OutOrStdout(), flip)
		return err
	})
}
