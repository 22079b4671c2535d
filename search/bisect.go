package search

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/podstall/podstall/harness/results"
	"github.com/podstall/podstall/scenarios"
)

// DefaultMaxTrials ends a search whose trials keep contradicting each other.
const DefaultMaxTrials = 100

// A Bisection asks in which release, or commit, a scenario's bug began or ended.
type Bisection struct {
	// Cases are the scenario's variants, which may differ only in versions that
	// the search sets itself.
	Cases     []scenarios.Case
	Component Component
	// Good is a release without the bug and Bad one with it, in either order.
	Good, Bad string
	// Available lists the component's releases that are to be had.
	Available []string
	// History, if set, is searched in place of the releases.
	History *History
	// Gate, if set, decides in place of the symptom. It runs a plan that holds
	// the good release and then the one in question, under a name as Lab.Run
	// does, and reports whether the gates failed. The search steps round
	// a release whose error wraps one of this package's.
	Gate func(ctx context.Context, name string, plan scenarios.Plan) (failed bool, err error)
	// MaxTrials bounds the trials in all or, with Gate, the runs.
	MaxTrials int
	// Budget is the time after which no more trials start; 0 is no limit.
	Budget time.Duration
}

// A Direction says how the newer release of a Flip differs from the older.
type Direction string

// The directions.
const (
	Broke Direction = "broke"
	Fixed Direction = "fixed"
)

// A Flip is the answer to a Bisection.
type Flip struct {
	Component Component `json:"component"`
	Direction Direction `json:"direction"`
	// Before and After are the older and the newer of the two releases or commits.
	Before string `json:"before"`
	After  string `json:"after"`
	// Subject is that of After, if it is a commit.
	Subject string `json:"subject,omitempty"`
	// Untested lists what lies between them, any of which may be the real
	// flip. 1.20.4+ stands for 1.20.4 and later patches of 1.20, if there are any.
	Untested   []string `json:"untested"`
	Confidence float64  `json:"confidence"`
	// Tried holds the releases or commits that were tried, oldest first.
	Tried    []Tried  `json:"tried"`
	Warnings []string `json:"warnings,omitempty"`
}

// Tried is what became of one release's trials or, for a gate, its runs.
type Tried struct {
	Version string `json:"version"`
	Shown   int    `json:"shown"`
	Valid   int    `json:"valid"`
	Invalid int    `json:"invalid"`
	// Skipped says why the search stepped round the release, if it did.
	Skipped string `json:"skipped,omitempty"`
}

// A route is the versions from a bisection's good end to its bad one.
type route struct {
	// noun is release or commit.
	noun string
	// versions are as the answer gives them, and names as folders and notes do.
	versions, names []string
	// oldest is the index at which the route turns from older versions to newer.
	oldest int
	// newest is the release that the control plane must not be behind.
	newest release
	// obtain makes a version ready to run.
	obtain func(ctx context.Context, i int) (scenarios.Version, error)
	// between names what lies between an older version and a newer.
	between func(older, newer int) []string
}

// Bisect finds the two neighbouring releases or commits between which the bug flips.
func (l Lab) Bisect(ctx context.Context, b Bisection) (*Flip, error) {
	l, err := l.withDefaults()
	if err != nil {
		return nil, err
	}
	r, s, err := b.plan()
	if err != nil {
		return nil, err
	}
	f := flip{
		noise: symptomNoise(), confidence: l.Confidence, parallel: l.Parallel,
		maxTrials: cmp.Or(b.MaxTrials, DefaultMaxTrials), deadline: deadlineIn(b.Budget),
		report: func(g guess) {
			l.Note(fmt.Sprintf("likeliest so far: %s good, %s bad (%.0f%%)", r.names[g.good], r.names[g.bad], percent(g.confidence)))
		},
	}
	if b.Gate != nil {
		// A gated run has many trials of its own to run side by side.
		f.noise, f.parallel = gateNoise(), 1
	}
	if b.History != nil {
		f.untriedCost = buildCost
	}
	var stored []*probe
	for i, name := range r.names {
		f.line = append(f.line, b.probe(l, r, s, i))
		if b.Gate == nil {
			stored = append(stored, slices.Repeat(f.line[i:i+1], l.Stored(name))...)
		}
	}
	l.Note(fmt.Sprintf("bisecting %s: %d %ss from %s (good) to %s (bad)", b.Component, len(r.names), r.noun, r.names[0], r.names[len(r.names)-1]))
	if b.Component != Kubernetes {
		l.Note(fmt.Sprintf("the control plane stays at %s", s.Cluster.Kubernetes))
	}
	if err := tryAll(ctx, stored); err != nil {
		return nil, err
	}
	found, err := f.find(ctx)
	if err != nil {
		return nil, r.explain(err, f)
	}
	return r.answer(b.Component, found, f), nil
}

// plan returns the route, and the scenario that runs along it.
func (b Bisection) plan() (r route, s scenarios.Scenario, err error) {
	switch {
	case !slices.Contains([]Component{Kubernetes, Kubelet, Containerd}, b.Component):
		err = fmt.Errorf("cannot bisect %q; the components are kubernetes, kubelet and containerd", b.Component)
	case b.MaxTrials < 0:
		err = fmt.Errorf("the limit on trials is %d; give a positive one", b.MaxTrials)
	case b.History != nil:
		r, err = b.History.route()
	default:
		r, err = releaseRoute(b.Good, b.Bad, b.Available)
	}
	if err == nil {
		s, err = b.Component.common(b.Cases, r.newest)
	}
	switch {
	case err != nil:
	case b.Gate != nil && len(s.AllGates()) == 0:
		err = errors.New("the scenario has no gate to search by; add one, as with --set gate.maxRatio=1.5")
	case b.Gate == nil && s.Symptom == nil:
		err = errors.New("the scenario has no symptom or gate to search by; add one, as with --set symptom.notReadyAfter=2m")
	}
	return r, s, err
}

// probe returns the route's i'th version as a candidate, which is obtained when it is first tried.
func (b Bisection) probe(l Lab, r route, s scenarios.Scenario, i int) *probe {
	caseAt := func(ctx context.Context, i int) (scenarios.Case, error) {
		v, err := r.obtain(ctx, i)
		return scenarios.Case{Name: r.names[i], Scenario: b.Component.at(s, v)}, err
	}
	return &probe{prepare: func(ctx context.Context) (oracle, error) {
		c, err := caseAt(ctx, i)
		switch {
		case errors.Is(err, ErrCannotRun):
			l.Note(c.Name + ": " + err.Error())
			return refusing(err), nil
		case err != nil:
			return nil, err
		case b.Gate == nil:
			return l.watchSymptom(c.Name, c, func(*results.Trial) (bool, error) { return true, nil }), nil
		}
		good, err := caseAt(ctx, 0)
		return b.watchGate(l, good, c), err
	}}
}

func (b Bisection) watchGate(l Lab, good, c scenarios.Case) oracle {
	// The good release meets itself too, which shows that the gate can pass.
	baseline := scenarios.Case{Name: "good-" + good.Name, Scenario: good.Scenario}
	plan := scenarios.Plan{Scenario: c.Scenario, Cases: []scenarios.Case{baseline, c}}
	var t tally
	return func(ctx context.Context, n int) (tally, error) {
		failed, err := b.Gate(ctx, fmt.Sprintf("%s-against-%s-run-%d", c.Name, good.Name, n), plan)
		switch {
		case errors.Is(err, ErrCannotRun) || errors.Is(err, ErrInvalidTrials) || errors.Is(err, ErrNoAnswer):
			// The run has already used all the trials that it may.
			t.refuse(err)
			l.Note(fmt.Sprintf("%s: %s", c.Name, err))
			return t, nil
		case err != nil:
			return t, err
		case failed:
			t.hits++
		default:
			t.clean++
		}
		l.Note(fmt.Sprintf("%s: the gate failed in %d of %d runs", c.Name, t.hits, t.valid()))
		return t, nil
	}
}

func (r route) explain(err error, f flip) error {
	first, last := f.ends()
	good, bad := f.line[first], f.line[last]
	switch {
	case errors.Is(err, errGoodIsBad) && bad.hits == 0:
		return fmt.Errorf("%w: the good %s, %s, has the bug (%s); to find where it was fixed, swap --good and --bad",
			ErrNoAnswer, r.noun, r.names[first], good.tally)
	case errors.Is(err, errGoodIsBad):
		return fmt.Errorf("%w: the good %s, %s, has the bug too (%s); give a --good further from %s",
			ErrNoAnswer, r.noun, r.names[first], good.tally, r.names[last])
	case errors.Is(err, errBadIsGood):
		return fmt.Errorf("%w: the bad %s, %s, did not show the bug enough to search by (%s); make the scenario heavier, or give another --bad",
			ErrNoAnswer, r.noun, r.names[last], bad.tally)
	case errors.Is(err, errEndUnusable) && good.unusable():
		return good.failure("the good " + r.noun + " " + r.names[first])
	case errors.Is(err, errEndUnusable):
		return bad.failure("the bad " + r.noun + " " + r.names[last])
	case errors.Is(err, errOutOfTrials):
		if i := slices.IndexFunc(f.line, func(p *probe) bool { return p.hits > 0 }); i >= 0 {
			if busy := f.line[i].warnings(r.names[i]); len(busy) > 0 {
				return fmt.Errorf("%w after %d trials: %s", ErrNoAnswer, f.maxTrials, busy[0])
			}
		}
		return fmt.Errorf("%w after %d trials; go on with --resume and a higher --max-trials", ErrNoAnswer, f.maxTrials)
	}
	return err
}

func (r route) answer(component Component, found guess, f flip) *Flip {
	answer := &Flip{Component: component, Direction: Broke, Confidence: found.confidence}
	for i, p := range f.line {
		if p.asked == 0 {
			continue
		}
		tried := Tried{Version: r.versions[i], Shown: p.hits, Valid: p.valid(), Invalid: p.void}
		if p.unusable() {
			tried.Skipped = p.why
		}
		answer.Tried = append(answer.Tried, tried)
	}
	before, after := found.good, found.bad
	if after <= r.oldest {
		answer.Direction, before, after = Fixed, after, before
		slices.Reverse(answer.Tried)
	}
	answer.Before, answer.After, answer.Untested = r.versions[before], r.versions[after], r.between(before, after)
	return answer
}
