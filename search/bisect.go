package search

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/podstall/podstall/harness"
	"github.com/podstall/podstall/harness/results"
	"github.com/podstall/podstall/reports"
	"github.com/podstall/podstall/reports/compare"
	"github.com/podstall/podstall/scenarios"
)

// A Bisection asks in which release, or commit, a scenario's bug began or ended.
type Bisection struct {
	// Component is the one to vary. The default is Kubernetes or, with Repo, what a build holds.
	Component Component
	// Pinned are the components whose versions the user has set, and which may not be varied.
	Pinned []Component
	// Good is a version without the bug and Bad one with it, in either order.
	Good, Bad string
	// Repo, if set, is a git repository whose commits are searched in place of
	// the releases. Build is the shell command that builds one.
	Repo, Build string
	// Gate lets the gates decide, even if the scenario has a symptom.
	Gate bool
	// Cases are the scenario's variants, which may differ only in versions that
	// the search sets itself.
	Cases []scenarios.Case
}

// UsesGate reports whether the gates decide, and not the symptom.
func (b Bisection) UsesGate() bool {
	s := b.Cases[0].Scenario
	return b.Gate || s.Symptom == nil && len(s.AllGates()) > 0
}

// A Direction says how the newer release of a Flip differs from the older.
type Direction string

// The directions.
const (
	Broke Direction = "broke"
	Fixed Direction = "fixed"
)

// A Flip is the answer to a Bisection: the two versions between which the bug began or ended.
type Flip struct {
	Component Component `json:"component"`
	Direction Direction `json:"direction"`
	// Before and After are the older and the newer of the two releases or commits.
	Before string `json:"before"`
	After  string `json:"after"`
	// Subject is the commit subject of After, if that is a commit.
	Subject string `json:"subject,omitempty"`
	// Untested lists the versions between them. The change may be in any of
	// these. 1.20.4+ stands for 1.20.4 and later patches of 1.20, if there are any.
	Untested   []string `json:"untested"`
	Confidence float64  `json:"confidence"`
	// Tried holds the releases or commits that were tried, oldest first.
	Tried    []Tried  `json:"tried"`
	Warnings []string `json:"warnings,omitempty"`
}

// Tried is the result of one release's trials or, for a gate, its runs.
type Tried struct {
	Version string `json:"version"`
	Shown   int    `json:"shown"`
	Valid   int    `json:"valid"`
	Invalid int    `json:"invalid"`
	// Skipped says why the search skipped the release, if it did.
	Skipped string `json:"skipped,omitempty"`
}

// A route is the versions from a bisection's good end to its bad one.
type route struct {
	// noun is release or commit.
	noun string
	// versions appear in the answer. names are short forms, for folders and progress lines.
	versions, names []string
	// oldest is the index at which the route turns from older versions to newer.
	oldest int
	// newest is the newest release of the route. The control plane must not be older.
	newest release
	// untriedCost is the extra cost of a version's first trial, in trials.
	untriedCost float64
	// obtain makes a version ready to run.
	obtain func(ctx context.Context, i int) (scenarios.Version, error)
	// between lists the versions between an older and a newer one.
	between func(older, newer int) []string
}

// Bisect finds the two neighbouring releases or commits between which the bug flips.
func (l Lab) Bisect(ctx context.Context, b Bisection) (*Flip, error) {
	if l.options.Provider == harness.Existing {
		return nil, errors.New("an existing cluster cannot change versions; " +
			"`podstall capture` its workload, and bisect that with the local or kind provider")
	}
	if b.Repo == "" {
		b.Component = cmp.Or(b.Component, Kubernetes)
	}
	if err := b.checkComponent(); err != nil {
		return nil, err
	}
	if b.Repo != "" {
		return l.bisectCommits(ctx, b)
	}
	catalog, err := harness.Versions(ctx, string(b.Component))
	if err != nil {
		return nil, harnessError(err)
	}
	for _, warning := range catalog.Warnings {
		l.notef("warning: %s", warning)
	}
	r, err := releaseRoute(b.Good, b.Bad, catalog.Versions())
	if err != nil {
		return nil, err
	}
	return l.bisect(ctx, b, r)
}

func (b Bisection) checkComponent() error {
	switch {
	case b.Component != "" && !slices.Contains(Components(), b.Component):
		return fmt.Errorf("unknown component %q; choose kubernetes, kubelet or containerd", b.Component)
	case slices.Contains(b.Pinned, b.Component):
		return fmt.Errorf("--good and --bad set the version of %[1]s; leave out --%[1]s, or vary another --component",
			b.Component)
	}
	return nil
}

func (l Lab) bisect(ctx context.Context, b Bisection, r route) (*Flip, error) {
	s, err := b.Component.common(b.Cases, r.newest)
	switch {
	case err != nil:
		return nil, err
	case b.UsesGate() && len(s.AllGates()) == 0:
		return nil, errors.New("the scenario has no gate to search by; add one, such as --set gate.maxRatio=1.5")
	case !b.UsesGate() && s.Symptom == nil:
		return nil, errors.New("the scenario has no symptom or gate to search by; " +
			"add one, such as --set symptom.notReadyAfter=2m")
	}
	l.budget.maxTrials, l.options.StopEarly = cmp.Or(l.budget.maxTrials, DefaultMaxTrials), !b.UsesGate()
	l.sameDefaults = true
	f := bisector{Lab: l, noun: r.noun, noise: symptomNoise(), untriedCost: r.untriedCost}
	if b.UsesGate() {
		// A gated run has many trials of its own to run side by side.
		f.noise, f.waveSize = gateNoise(), 1
	}
	// Each version is obtained only once, so that a build that fails is not repeated.
	cases := make([]func() (scenarios.Case, error), len(r.names))
	for i, name := range r.names {
		cases[i] = sync.OnceValues(func() (scenarios.Case, error) {
			v, err := r.obtain(ctx, i)
			return scenarios.Case{Name: name, Scenario: b.Component.at(s, v)}, err
		})
		f.line = append(f.line, &candidate{name: name, prepare: func(context.Context) (oracle, error) {
			c, err := cases[i]()
			if err != nil || !b.UsesGate() {
				return l.watchSymptom(name, c, func(*results.Trial) (bool, error) { return true, nil }), err
			}
			good, err := cases[0]()
			return l.watchGate(good, c), err
		}})
	}
	for _, end := range []int{0, len(cases) - 1} {
		// An end that cannot be built is reported when it is tried.
		if c, err := cases[end](); err == nil {
			l.options.ComparedWith = append(l.options.ComparedWith, c)
		}
	}
	l.notef("bisecting %s: %d %ss from %s (good) to %s (bad)",
		b.Component, len(r.names), r.noun, r.names[0], r.names[len(r.names)-1])
	if b.Component != Kubernetes {
		l.notef("the control plane stays at %s", s.Cluster.Kubernetes)
	}
	if !b.UsesGate() {
		if err := l.readStored(ctx, f.line); err != nil {
			return nil, err
		}
	}
	found, err := f.find(ctx)
	if err != nil {
		return nil, err
	}
	return r.answer(b.Component, found, f.line), nil
}

// watchGate returns an oracle whose every trial is a whole run of c against the good version.
func (l Lab) watchGate(good, c scenarios.Case) oracle {
	// The good version is compared with itself too, which shows that the gate can pass.
	baseline := scenarios.Case{Name: "good-" + good.Name, Scenario: good.Scenario}
	plan := scenarios.Plan{Scenario: c.Scenario, Cases: []scenarios.Case{baseline, c}}
	return func(ctx context.Context, t *tally, n int) error {
		if warnings := compare.PlanWarnings(plan); len(warnings) > 0 {
			return errors.New(warnings[0])
		}
		run, err := l.extend(ctx, fmt.Sprintf("%s-against-%s-run-%d", c.Name, good.Name, n), plan, compare.Rounds)
		if err != nil {
			return err
		}
		switch failed, err := l.judge(run); {
		case err != nil:
			return err
		case failed:
			t.hits++
		default:
			t.clean++
		}
		l.notef("%s: the gate failed in %d of %d runs", c.Name, t.hits, t.valid())
		return nil
	}
}

// failsGates judges a finished run by its gates.
func failsGates(run *results.Run) (bool, error) {
	for _, v := range run.Variants {
		if !slices.ContainsFunc(run.TrialsOf(v.Name), func(t results.Trial) bool { return t.Valid }) {
			_, why := reports.Judge(run)
			return false, fmt.Errorf("%w: %s", errInvalidTrials, why)
		}
	}
	result, err := compare.Judge(run.Scenario.AllGates(), compare.FromRun(run))
	if err != nil {
		return false, fmt.Errorf("%w: %w", ErrNoAnswer, err)
	}
	if result.Verdict == compare.Inconclusive {
		return false, fmt.Errorf("%w: the gate is inconclusive; `podstall compare %s` says what would decide it",
			ErrNoAnswer, run.Dirs[0])
	}
	return result.Verdict == compare.Fail, nil
}

func (r route) answer(component Component, found guess, line []*candidate) *Flip {
	answer := &Flip{Component: component, Direction: Broke, Confidence: found.confidence}
	for i, c := range line {
		if c.asked > 0 {
			answer.Tried = append(answer.Tried, Tried{r.versions[i], c.hits, c.valid(), c.invalid, c.skipped()})
		}
	}
	before, after := found.good, found.bad
	if after <= r.oldest {
		answer.Direction, before, after = Fixed, after, before
		slices.Reverse(answer.Tried)
	}
	answer.Before, answer.After, answer.Untested = r.versions[before], r.versions[after], r.between(before, after)
	return answer
}
