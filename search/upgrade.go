package search

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/podstall/podstall/harness"
	k8srelease "github.com/podstall/podstall/harness/release"
	"github.com/podstall/podstall/harness/results"
	"github.com/podstall/podstall/internal/quantity"
	"github.com/podstall/podstall/internal/words"
	"github.com/podstall/podstall/reports/compare"
	"github.com/podstall/podstall/scenarios"
)

const (
	// mostRounds ends a test that is no gate. Four rounds can prove a failure.
	mostRounds = 6
	// shortestHunt is about what one pack takes. Less spare time is not used.
	shortestHunt = 2 * time.Minute
)

// An upgrader is one call of Upgrade.
type upgrader struct {
	Lab
	Upgrade
	query UpgradeQuery
	// oldRelease and newRelease are what the kubelets said of themselves.
	oldRelease, newRelease string
	// alike is set if both sides run the same programs.
	alike bool
	// compared are the runs of the workloads, whose logs are compared.
	compared []*results.Run
}

// Upgrade tests whether the workloads, which come from q.Plan, fare as well on the new release as on the
// old. Cheap tests come first, and a failure ends it. It returns what it found also beside an error.
func (l Lab) Upgrade(ctx context.Context, q UpgradeQuery, workloads []scenarios.Case) (*Upgrade, error) {
	if l.options.Provider == harness.Existing {
		return nil, errors.New("an existing cluster has only one release; use --provider local or kind")
	}
	u, began := &upgrader{Lab: l, Upgrade: newUpgrade(), query: q}, time.Now()
	err := u.testAll(ctx, workloads)
	if len(u.Tests) == 0 || ctx.Err() != nil {
		return nil, cmp.Or(err, ctx.Err())
	}
	u.conclude(err)
	u.Seconds = time.Since(began).Round(time.Second).Seconds()
	return &u.Upgrade, errors.Join(err, harnessError(u.save(l.options.Out)))
}

func (u *upgrader) testAll(ctx context.Context, workloads []scenarios.Case) error {
	lives := make([]scenarios.Case, len(workloads))
	for i, w := range workloads {
		run, err := u.watch(ctx, w.Name+"-start", "The pods start", w.Scenario)
		if err != nil {
			return err
		}
		lives[i] = scenarios.Case{Name: w.Name, Scenario: lifeOf(w.Scenario, lastReady(w.Scenario, run))}
	}
	if err := u.repeatKnownBugs(ctx, slices.Concat(workloads, lives)); err != nil {
		return err
	}
	for _, w := range lives {
		what := "Rotation, kubelet restart and deletion"
		rotates := func(s scenarios.Step) bool { return s.Do == scenarios.UpdateObjects }
		if !slices.ContainsFunc(w.Scenario.Steps, rotates) {
			what = "Kubelet restart and deletion"
			u.untested("Rotation in %s: it has no secret or ConfigMap that can change in a volume.", w.Name)
		}
		if _, err := u.watch(ctx, w.Name+"-life", what, w.Scenario); err != nil {
			return err
		}
	}
	for _, w := range workloads {
		if err := u.gate(ctx, w); err != nil {
			return err
		}
	}
	for i, w := range workloads {
		if err := u.hunt(ctx, w, len(workloads)-i); err != nil {
			return err
		}
	}
	return nil
}

// A test is one scenario that runs on both releases.
type test struct {
	name, what string
	scenario   scenarios.Scenario
	judge      func(*results.Run) compare.Check
	// more returns the rounds that a run should have while its answer is open. The default is one more.
	more func(*results.Run) int
	// hurried ends each trial once its pods are ready. A gate would otherwise wait for liveness probes.
	hurried bool
	// despiteFailure is set for a test that runs even after another has failed.
	despiteFailure bool
}

// do runs a test and records its verdict. The run is nil if the test did not begin.
func (u *upgrader) do(ctx context.Context, t test) (*results.Run, error) {
	plan, err := t.scenario.Plan(u.query.override(u.query.old, u.query.new))
	if err != nil {
		return nil, fmt.Errorf("%s: %w", t.name, err)
	}
	for i := 0; t.hurried && i < len(plan.Cases); i++ {
		// The run's gates decide the verdict, and a variant's only how long its trials are.
		plan.Cases[i].Scenario.Gates = nil
	}
	u.Old, u.New = plan.Cases[0].Name, plan.Cases[1].Name
	if u.failed() && (!t.despiteFailure || !u.budget.allows(0)) {
		u.untested("%s (%s): another test had already failed.", t.what, t.name)
		return nil, nil
	}
	result := UpgradeTest{Name: t.name, What: t.what, Check: compare.Check{Verdict: compare.Inconclusive}}
	var run *results.Run
	if u.budget.allows(0) {
		u.notef("%s: %s", t.name, strings.ToLower(t.what[:1])+t.what[1:])
		run, err = u.runInTime(ctx, t, plan)
	} else {
		err = errOutOfTime
	}
	if run != nil && wholeRounds(run) > 0 {
		result.Rounds, result.Folder = wholeRounds(run), filepath.Join(u.options.Out, t.name)
		if err == nil {
			err = u.identify(run)
		}
		result.Check = t.judge(run)
	}
	switch {
	case errors.Is(err, errOutOfTime):
		err = nil // The verdict tells of it.
		if result.Verdict != compare.Fail {
			result.Check = u.outOfTime(result)
			u.untested("%s (%s): the budget ended after %s.", t.what, t.name, words.Count(result.Rounds, "round"))
		}
	case run == nil:
		return nil, err
	}
	if result.Verdict == compare.Fail && u.alike {
		result.Check = undecided(result.Reason+" But both sides run the same programs.",
			"Run it again on a quieter machine.")
	}
	u.Tests = append(u.Tests, result)
	return run, err
}

// runInTime adds rounds while the answer is open, and stops the trials when the budget ends.
func (u *upgrader) runInTime(ctx context.Context, t test, plan *scenarios.Plan) (*results.Run, error) {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	left, timing := time.Until(u.budget.deadline), u.budget.deadline.IsZero()
	run, err := u.extend(ctx, t.name, *plan, func(run *results.Run) int {
		if !timing {
			// The binaries have been fetched by now. That time does not count.
			timing, u.budget.deadline = true, time.Now().Add(left)
			time.AfterFunc(left, func() { cancel(errOutOfTime) })
		}
		rounds := wholeRounds(run)
		switch {
		case rounds == 0 || u.identify(run) != nil || t.judge(run).Verdict != compare.Inconclusive:
			return rounds
		case t.more != nil:
			return t.more(run)
		}
		return min(rounds+1, mostRounds)
	})
	if err != nil && errors.Is(context.Cause(ctx), errOutOfTime) {
		err = errOutOfTime
	}
	return run, err
}

func wholeRounds(run *results.Run) int {
	old, candidate := sides(run)
	return min(len(old), len(candidate))
}

func sides(run *results.Run) (old, candidate []results.Trial) {
	return run.TrialsOf(run.Variants[0].Name), run.TrialsOf(run.Variants[1].Name)
}

// identify reads from a run which releases are compared. It fails if one of them gave no valid trial.
func (u *upgrader) identify(run *results.Run) error {
	old, candidate := run.Variants[0], run.Variants[1]
	same := func(a, b results.Binary) bool { return a.SHA256 != "" && a.SHA256 == b.SHA256 }
	u.alike = len(old.Binaries) > 0 && slices.EqualFunc(old.Binaries, candidate.Binaries, same)
	for i, version := range []*string{&u.oldRelease, &u.newRelease} {
		trials := run.TrialsOf(run.Variants[i].Name)
		valid := slices.IndexFunc(trials, func(t results.Trial) bool { return t.Valid })
		if valid < 0 {
			return fmt.Errorf("%s gave only %w: %q", run.Variants[i].Name, errInvalidTrials, trials[0].InvalidReason)
		}
		*version = trials[valid].Versions.Kubelet
	}
	return nil
}

// watch checks the invariants on a scenario, and looks for any other harm.
func (u *upgrader) watch(ctx context.Context, name, what string, s scenarios.Scenario) (*results.Run, error) {
	run, err := u.do(ctx, test{name: name, what: what, scenario: watched(s), judge: u.judgeHarm})
	if run != nil {
		u.record(name, run)
		if _, never := u.unchecked(run); len(never) > 0 && wholeRounds(run) > 0 {
			u.untested("%s (%s): %s could not be checked in full.", what, name, words.And(never))
		}
	}
	return run, err
}

func (u *upgrader) gate(ctx context.Context, w scenarios.Case) error {
	name := w.Name + "-gates"
	// The earlier tests have watched the pods for restarts, so only a gate on those needs that again.
	patient := func(g scenarios.Gate) bool { return g.Metric == quantity.Restarts || g.Metric == quantity.ReadyFlips }
	run, err := u.do(ctx, test{
		name: name, what: "Start times and the kubelet's costs", scenario: gated(w.Scenario),
		judge: u.judgeGates, more: compare.Rounds, hurried: !slices.ContainsFunc(w.Scenario.AllGates(), patient),
	})
	if run == nil || wholeRounds(run) == 0 {
		return err
	}
	u.record(name, run)
	if result, dropped, err := u.applyGates(run); err == nil {
		for _, g := range result.Each() {
			u.Gates = append(u.Gates, UpgradeGate{name, g.Check, g.Gate, g.Comparisons})
		}
		for _, g := range dropped {
			u.untested("The max of %s for the %s in %s: %s does not keep it either.", g.Max, g.Title(), w.Name, u.Old)
		}
		u.Warnings = append(u.Warnings, result.Warnings...)
	}
	return err
}

// record keeps the violations of a workload's run, and the run for its logs.
func (u *upgrader) record(name string, run *results.Run) {
	u.compared = append(u.compared, run)
	for _, b := range compare.Breaches(u.source(run)) {
		u.Violations = append(u.Violations, UpgradeViolation{name, b})
	}
}

// repeatKnownBugs lists the bugs that only one release has, and runs the scenario of each new one that fits a workload.
func (u *upgrader) repeatKnownBugs(ctx context.Context, workloads []scenarios.Case) error {
	if u.oldRelease == "" || u.newRelease == "" {
		u.untested("The known bugs: no trial said which releases these are.")
		return nil
	}
	for _, bug := range k8srelease.Bugs() {
		if bug.Releases.Include(u.oldRelease) == bug.Releases.Include(u.newRelease) {
			continue
		}
		known := KnownBug{Link: bug.Link, Title: bug.Title, Change: BugFixed, Scenario: bug.Scenario}
		fitting := slices.IndexFunc(workloads, func(w scenarios.Case) bool { return fits(bug, &w.Scenario) })
		if known.Fits = fitting >= 0; bug.Releases.Include(u.newRelease) {
			known.Change = BugIntroduced
		}
		u.KnownBugs = append(u.KnownBugs, known)
		if known.Change == BugFixed || !known.Fits {
			continue
		} else if bug.Scenario == "" {
			u.untested("The known bug %s by itself: it fits the workload, but it has no scenario.", bugNumber(bug.Link))
			continue
		}
		s, err := u.query.borrow(bug.Scenario, workloads[fitting].Scenario)
		if err != nil {
			return err
		}
		judge := func(run *results.Run) compare.Check { return judgeKnownBug(run, bug) }
		if _, err := u.do(ctx, test{
			name: "bug-" + path.Base(bug.Link), what: "The known bug " + bugNumber(bug.Link), scenario: s,
			judge: judge, despiteFailure: true,
		}); err != nil {
			return err
		}
	}
	return nil
}

// hunt spends a workload's share of the spare time on the new release. It then tries its findings on both.
func (u *upgrader) hunt(ctx context.Context, w scenarios.Case, shares int) error {
	// A quarter of the time is kept for the findings.
	allowed := time.Until(u.budget.deadline) * 3 / 4 / time.Duration(shares)
	if u.failed() || u.budget.deadline.IsZero() || allowed < shortestHunt {
		u.untested("A hunt around %s: it runs only if nothing failed, and a budget has time to spare.", w.Name)
		return nil
	}
	plan, err := w.Scenario.Plan(u.query.override(u.query.new))
	if err != nil {
		return err
	}
	l := u.Lab
	l.options.Out, l.budget = filepath.Join(l.options.Out, w.Name+"-hunt"), &budget{deadline: time.Now().Add(allowed)}
	limited, cancel := context.WithDeadline(ctx, l.budget.deadline)
	defer cancel()
	found, err := l.Hunt(limited, HuntQuery{Cases: plan.Cases, Around: true})
	if found == nil {
		if limited.Err() != nil {
			err = errors.New("its time ended before its first trial did")
		}
		u.untested("A hunt around %s: %s.", w.Name, firstLine(err))
		return nil
	}
	u.Hunts = append(u.Hunts, found)
	seen := sets.New[string]()
	for _, s := range found.Suspects {
		seen.Insert(s.Violates)
	}
	if len(seen) > 0 {
		u.untested("What the hunt saw on %s, but did not confirm or try on %s: %s.", u.New, u.Old,
			words.And(sets.List(seen)))
	}
	return u.tryFindings(ctx, w, found.Findings)
}

func (u *upgrader) tryFindings(ctx context.Context, w scenarios.Case, findings []Finding) error {
	for i, f := range findings {
		// The table says which releases have a known bug, and whether it concerns the workload.
		concerns := func(b KnownBug) bool { return b.Link == *f.Known && b.Change == BugIntroduced && b.Fits }
		if u.alike || f.Known != nil && !slices.ContainsFunc(u.KnownBugs, concerns) {
			continue
		}
		s, err := u.query.borrow(f.Scenario, w.Scenario)
		if err != nil {
			return err
		}
		s.Trials = 1
		if _, err := u.do(ctx, test{
			name: fmt.Sprintf("%s-finding-%d", w.Name, i+1), what: "The hunt's finding " + f.Name(), scenario: s,
			judge: judgeFinding,
		}); err != nil {
			return err
		}
	}
	return nil
}

func (u *upgrader) failed() bool {
	return slices.ContainsFunc(u.Tests, func(t UpgradeTest) bool { return t.Verdict == compare.Fail })
}

func (u *upgrader) untested(format string, args ...any) {
	u.NotTested = append(u.NotTested, fmt.Sprintf(format, args...))
}

func bugNumber(link string) string { return "#" + path.Base(link) }
