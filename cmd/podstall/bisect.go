package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/podstall/podstall/harness"
	"github.com/podstall/podstall/harness/results"
	"github.com/podstall/podstall/internal/render"
	"github.com/podstall/podstall/reports"
	"github.com/podstall/podstall/reports/compare"
	"github.com/podstall/podstall/scenarios"
	"github.com/podstall/podstall/search"
)

type bisectFlags struct {
	searchFlags
	format      *formatFlag
	question    search.Bisection
	byGate      bool
	repo, build string
}

func newBisectCommand() *cobra.Command {
	var f bisectFlags
	cmd := &cobra.Command{
		Use:   "bisect SCENARIO --good VERSION --bad VERSION",
		Short: "Find the release or commit in which a bug began or was fixed",
		Long: `Find the release in which a scenario's symptom began or, if --good is the newer
one, in which it was fixed. Both ends are checked first, and trials are repeated
until the answer reaches --confidence.

With --repo, the ends are revisions and the answer is a commit. Each is built by
--build, as the calling user, in a work tree of podstall's own.

Exit codes: 0 answered, 2 bad usage or input, 3 the trials support no answer,
4 the harness or its cluster failed, 130 interrupted.`,
		Example: `  sudo podstall bisect secret-stall --good 1.18.8 --bad 1.21.2 --parallel 3
  sudo podstall bisect secret-stall --good 1.34.3 --bad 1.21.2 --format json
  sudo podstall bisect my.yaml --component containerd --good 1.6.20 --bad 2.2.10 --gate
  sudo podstall bisect my.yaml --good 1.29 --bad 1.34 --out hunt --resume
  sudo podstall bisect my.yaml --repo ~/kubernetes --good v1.31.4 --bad v1.32.0 --kubernetes 1.32 \
    --build 'make WHAT=cmd/kubelet && cp _output/bin/kubelet "$PODSTALL_OUT"'`,
		Args: oneScenario,
		RunE: func(cmd *cobra.Command, args []string) error { return f.run(cmd, args[0]) },
	}
	f.register(cmd, "0")
	f.format = addFormatFlag(cmd, reports.Text, reports.JSON)
	flags, q := cmd.Flags(), &f.question
	flags.StringVar(&q.Good, "good", "", "a `version` or, with --repo, a revision without the bug")
	flags.StringVar(&q.Bad, "bad", "", "a `version` or, with --repo, a revision with the bug")
	flags.StringVar((*string)(&q.Component), "component", string(search.Kubernetes), "`what` to vary: kubernetes, kubelet or containerd")
	flags.IntVar(&q.MaxTrials, "max-trials", search.DefaultMaxTrials, "give up after this `number` of trials, or of gated runs")
	flags.BoolVar(&f.byGate, "gate", false, "search by the gate against --good, even if the scenario has a symptom")
	flags.StringVar(&f.repo, "repo", "", "search the commits of the git repository in this `folder`")
	flags.StringVar(&f.build, "build", "", "with --repo: the shell `command` that builds a commit into $PODSTALL_OUT")
	flags.Lookup("trials").Hidden = false
	flags.Lookup("trials").Usage = "`number` of rounds in each gated run"
	return cmd
}

func (f *bisectFlags) checkQuestion(cmd *cobra.Command) error {
	q := &f.question
	q.Component = search.Component(strings.ToLower(string(q.Component)))
	switch {
	case q.Good == "" || q.Bad == "":
		return errors.New("bisect needs both ends, as in --good 1.20.3 --bad 1.21.2; `podstall versions` lists the releases")
	case (f.repo == "") != (f.build == ""):
		return errors.New(`--repo and --build go together, as in --repo . --build 'make && cp kubelet "$PODSTALL_OUT"'`)
	case !slices.Contains([]search.Component{search.Kubernetes, search.Kubelet, search.Containerd}, q.Component):
		return fmt.Errorf("unknown component %q; choose kubernetes, kubelet or containerd", q.Component)
	// Which component a build holds may not be known yet.
	case cmd.Flags().Changed(string(q.Component)) && (f.repo == "" || cmd.Flags().Changed("component")):
		return fmt.Errorf("--good and --bad set the version of %[1]s; leave out --%[1]s, or vary another --component", q.Component)
	case f.onExisting():
		return errors.New("an existing cluster cannot change versions; `podstall capture` its workload, and bisect that with the local or kind provider")
	}
	return nil
}

func (f *bisectFlags) run(cmd *cobra.Command, scenario string) error {
	budget, err := f.check(cmd)
	if err := cmp.Or(err, f.checkQuestion(cmd)); err != nil {
		return err
	}
	q := f.question
	q.Budget = budget
	if q.Component == search.Kubernetes {
		// A captured scenario may pin its kubelet. Only --kubelet holds it still.
		f.scenario.set = slices.Insert(f.scenario.set, 0, "cluster.kubelet=null")
	}
	plan, err := f.load(scenario)
	if err != nil {
		return err
	}
	q.Cases = plan.Cases
	folder, err := f.open(cmd, plan.Scenario.Name+"-bisect")
	if err != nil {
		return err
	}
	folder.options.StopEarly = true
	if s := q.Cases[0].Scenario; f.byGate || s.Symptom == nil && len(s.AllGates()) > 0 {
		q.Gate = folder.failsGate
	} else if cmd.Flags().Changed("trials") {
		return errors.New("a search by symptom decides the number of trials itself; use --confidence or --max-trials")
	}
	var flip *search.Flip
	if f.repo == "" {
		flip, err = folder.bisectReleases(cmd.Context(), q)
	} else {
		flip, err = f.bisectCommits(cmd, folder, q)
	}
	if err := folder.close(cmd, err); err != nil {
		return err
	}
	if f.format.Format == reports.JSON {
		return render.JSON(cmd.OutOrStdout(), flip)
	}
	_, err = fmt.Fprint(cmd.OutOrStdout(), flip)
	return err
}

func (s *searchFolder) bisectReleases(ctx context.Context, q search.Bisection) (*search.Flip, error) {
	catalog, err := harness.Versions(ctx, string(q.Component))
	if err != nil {
		return nil, harnessError(err)
	}
	for _, warning := range catalog.Warnings {
		s.display.Note("warning: " + warning)
	}
	q.Available = catalog.Versions()
	return s.lab.Bisect(ctx, q)
}

// failsGate runs a plan as `run` would, and judges it by its gates.
func (s *searchFolder) failsGate(ctx context.Context, name string, plan scenarios.Plan) (bool, error) {
	if warnings := compare.PlanWarnings(plan); len(warnings) > 0 {
		return false, errors.New(warnings[0])
	}
	o := s.options
	o.StopEarly, o.Extend = false, compare.Rounds
	run, err := runCandidate(ctx, name, plan, o)
	if err != nil {
		return false, err
	}
	for _, v := range run.Variants {
		if !slices.ContainsFunc(run.TrialsOf(v.Name), func(t results.Trial) bool { return t.Valid }) {
			_, why := reports.Judge(run)
			return false, fmt.Errorf("%w: %s", search.ErrInvalidTrials, why)
		}
	}
	result, err := compare.Judge(compare.GatesOf(run), compare.FromRun(run))
	if err != nil {
		return false, fmt.Errorf("%w: %w", search.ErrNoAnswer, err)
	}
	if result.Verdict == compare.Inconclusive {
		return false, fmt.Errorf("%w: the gate is inconclusive; `podstall compare %s` says what would settle it", search.ErrNoAnswer, run.Dirs[0])
	}
	return result.Verdict == compare.Fail, nil
}
