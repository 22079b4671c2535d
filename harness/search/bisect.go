package search

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/podstall/podstall/harness/results"
	"github.com/podstall/podstall/scenarios"
)

// DefaultMaxTrials ends a bisection whose trials keep contradicting each other.
const DefaultMaxTrials = 100

// A Bisection asks in which release a scenario's bug began or ended.
type Bisection struct {
	// Cases are the scenario's variants, which may differ only in versions that
	// the search sets itself.
	Cases     []scenarios.Case
	Component Component
	// Good is a release without the bug and Bad one with it, in either order.
	Good, Bad string
	// Available lists the component's releases that are to be had.
	Available []string
	// Gate, if set, decides in place of the symptom. It runs a plan that holds
	// the good release and then the one in question, under a name as Lab.Run
	// does, and reports whether the gate failed. The search steps round
	// a release whose error wraps one of this package's.
	Gate func(ctx context.Context, name string, plan scenarios.Plan) (failed bool, err error)
	// MaxTrials bounds the trials in all or, with Gate, the runs.
	MaxTrials int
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
	// Before and After are the older and the newer release of the two.
	Before string `json:"before"`
	After  string `json:"after"`
	// Untested lists the releases between them, any of which may be the real
	// flip. 1.20.4+ stands for 1.20.4 and later patches of 1.20, if there are any.
	Untested   []string `json:"untested"`
	Confidence float64  `json:"confidence"`
	// Tried holds the releases that were tried, oldest first.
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

// Bisect finds the two neighbouring releases between which the bug flips.
func (l Lab) Bisect(ctx context.Context, b Bisection) (*Flip, error) {
	l, err := l.withDefaults()
	if err != nil {
		return nil, err
	}
	if !slices.Contains([]Component{Kubernetes, Kubelet, Containerd}, b.Component) {
		return nil, fmt.Errorf("cannot bisect %q; the components are kubernetes, kubelet and containerd", b.Component)
	}
	if b.MaxTrials < 0 {
		return nil, fmt.Errorf("the limit on trials is %d; give a positive one", b.MaxTrials)
	}
	releases, err := releaseLine(b.Good, b.Bad, b.Available)
	if err != nil {
		return nil, err
	}
	s, err := b.Component.common(b.Cases, slices.MaxFunc(releases, compareReleases))
	if err != nil {
		return nil, err
	}
	if b.Gate != nil && s.Gate == nil {
		return nil, errors.New("the scenario has no gate to search by; add one, as with --set gate.maxRatio=1.5")
	}
	if b.Gate == nil && s.Symptom == nil {
		return nil, errors.New("the scenario has no symptom or gate to search by; add one, as with --set symptom.notReadyAfter=2m")
	}
	f := flip{
		noise: symptomNoise(), confidence: l.Confidence, parallel: l.Parallel,
		maxTrials: cmp.Or(b.MaxTrials, DefaultMaxTrials),
		report: func(g guess) {
			l.Note(fmt.Sprintf("likeliest so far: %s good, %s bad (%.0f%%)", releases[g.good], releases[g.bad], percent(g.confidence)))
		},
	}
	if b.Gate != nil {
		// A gated run has many trials of its own to run side by side.
		f.noise, f.parallel = gateNoise(), 1
	}
	for _, v := range releases {
		f.line = append(f.line, &probe{ask: b.oracle(l, b.Component.at(s, releases[0]), b.Component.at(s, v))})
	}
	l.Note(fmt.Sprintf("bisecting %s: %d releases from %s (good) to %s (bad)", b.Component, len(releases), releases[0], releases[len(releases)-1]))
	if b.Component != Kubernetes {
		l.Note(fmt.Sprintf("the control plane stays at %s", s.Cluster.Kubernetes))
	}
	var stored []*probe
	for i, v := range releases {
		stored = append(stored, slices.Repeat(f.line[i:i+1], l.Stored(v.String()))...)
	}
	if b.Gate == nil {
		if err := tryAll(ctx, stored); err != nil {
			return nil, err
		}
	}
	found, err := f.find(ctx)
	if err != nil {
		return nil, b.explain(err, f, releases)
	}
	return b.answer(found, f.line, releases), nil
}

func (b Bisection) oracle(l Lab, good, c scenarios.Case) oracle {
	if b.Gate == nil {
		return l.watchSymptom(c.Name, c, func(*results.Trial) (bool, error) { return true, nil })
	}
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

func (b Bisection) explain(err error, f flip, releases []release) error {
	last := len(releases) - 1
	good, bad := f.line[0], f.line[last]
	switch {
	case errors.Is(err, errGoodIsBad) && bad.hits == 0:
		return fmt.Errorf("%w: the good release, %s, has the bug (%s); to find where it was fixed, swap --good and --bad",
			ErrNoAnswer, releases[0], good.tally)
	case errors.Is(err, errGoodIsBad):
		return fmt.Errorf("%w: the good release, %s, has the bug too (%s); give a --good further from %s",
			ErrNoAnswer, releases[0], good.tally, releases[last])
	case errors.Is(err, errBadIsGood):
		return fmt.Errorf("%w: the bad release, %s, did not show the bug enough to search by (%s); make the scenario heavier, or give another --bad",
			ErrNoAnswer, releases[last], bad.tally)
	case errors.Is(err, errEndUnusable) && good.unusable():
		return good.failure("the good release " + releases[0].String())
	case errors.Is(err, errEndUnusable):
		return bad.failure("the bad release " + releases[last].String())
	case errors.Is(err, errOutOfTrials):
		return fmt.Errorf("%w after %d trials; go on with --resume and a higher --max-trials", ErrNoAnswer, f.maxTrials)
	}
	return err
}

func (b Bisection) answer(found guess, line []*probe, releases []release) *Flip {
	answer := &Flip{Component: b.Component, Direction: Broke, Confidence: found.confidence}
	for i, p := range line {
		if p.asked == 0 {
			continue
		}
		tried := Tried{Version: releases[i].String(), Shown: p.hits, Valid: p.valid(), Invalid: p.void}
		if p.unusable() {
			tried.Skipped = p.why
		}
		answer.Tried = append(answer.Tried, tried)
	}
	before, after := releases[found.good], releases[found.bad]
	answer.Warnings = line[found.bad].warnings(after.String())
	if after.LessThan(before) {
		answer.Direction, before, after = Fixed, after, before
		slices.Reverse(answer.Tried)
	}
	answer.Before, answer.After = before.String(), after.String()
	answer.Untested = releasesBetween(before, after, releases)
	return answer
}
