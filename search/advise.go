package search

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/podstall/podstall/harness/results"
	"github.com/podstall/podstall/internal/quantity"
	"github.com/podstall/podstall/internal/stats"
	"github.com/podstall/podstall/internal/words"
	"github.com/podstall/podstall/reports/compare"
	"github.com/podstall/podstall/reports/diagnose/finding"
	"github.com/podstall/podstall/reports/diagnose/phase"
	"github.com/podstall/podstall/scenarios"
)

// Advice says which changes make a scenario faster.
type Advice struct {
	Measure
	// Baseline is the median of the unchanged scenario's numbers: of the fresh ones,
	// if a remedy was confirmed against those.
	Baseline stats.Range `json:"baseline"`
	// Remedies are those that helped, best first.
	Remedies []Outcome `json:"remedies"`
	// Dropped are those that did not, or that could not be tried.
	Dropped  []Outcome `json:"dropped"`
	Warnings []string  `json:"warnings,omitempty"`
	// tooRare is set when the symptom showed too seldom for any remedy to cure it.
	tooRare bool
}

// An Outcome is a remedy and what it did.
type Outcome struct {
	finding.Remedy
	Trials int `json:"trials"`
	// Typical is the median of their numbers.
	Typical stats.Range `json:"typical"`
	// Ratio is to the unchanged scenario, at its least favourable if pods never
	// finished. Low and High are its interval. Each is nil if it is not known.
	Ratio *float64 `json:"ratio"`
	Low   *float64 `json:"low"`
	High  *float64 `json:"high"`
	// Confirmed is set when the figures come from fresh trials, which had no part in choosing it.
	Confirmed bool   `json:"confirmed"`
	Costs     []Cost `json:"costs,omitempty"`
	// Reason says why it was dropped.
	Reason string `json:"reason,omitempty"`
}

const (
	// A remedy must save a tenth to be worth the trouble of making it.
	worthwhile = 0.9
	// firstTrials is how many the unchanged scenario gets before remedies are
	// chosen, and each remedy before it may be dropped. One may be a fluke.
	firstTrials = 2
)

// An arm is the scenario with one remedy, or with none.
type arm struct {
	candidate
	remedy   finding.Remedy
	scenario scenarios.Scenario
	// against is the baseline that it is compared with.
	against   *arm
	confirmed bool
	dropped   string
}

// A race tries remedies against the unchanged scenario.
type race struct {
	Lab
	Measure
	began time.Time
	// enough is how many trials a side give an interval. An arm that they leave open gets as many again.
	enough          int
	baseline, fresh *arm
	arms            []*arm
}

// DefaultAim returns what a scenario's symptom is about, or else what its first gate measures.
func DefaultAim(s *scenarios.Scenario) scenarios.Gate {
	aim := compare.DefaultGate()
	switch y, gates := s.Symptom, s.AllGates(); {
	case y != nil && y.Above != "":
		aim.Metric, aim.Batch = y.Metric, y.Batch
	case y != nil && y.NotReadyAfter != 0:
		aim.Batch = y.Batch
	case y != nil && y.NotDeletedAfter != 0:
		aim.Metric, aim.Batch = quantity.Deleted, y.Batch
	case len(gates) > 0:
		aim.Metric, aim.Stat, aim.Batch = gates[0].Metric, gates[0].Stat, gates[0].Batch
	}
	return aim
}

// Advise tries the remedies for the trials of one variant, and ranks those that
// lower what the aim measures. If the budget ends before it is sure, it returns
// what it has seen, and an error that wraps ErrNoAnswer.
func (l Lab) Advise(ctx context.Context, cases []scenarios.Case, aim scenarios.Gate) (*Advice, error) {
	l.sameDefaults = true
	r := &race{Lab: l.askingOnce(), Measure: measureOf(aim), began: time.Now()}
	r.enough = stats.Unpaired.FewestTrials(1 - l.confidence)
	s, err := r.onlyScenario(cases)
	if err != nil {
		return nil, err
	}
	r.baseline, r.fresh = r.newArm("unchanged", s), r.newArm("unchanged-fresh", s)
	if err := r.runUnchanged(ctx); err != nil {
		return nil, err
	}
	if err := r.enter(s); err != nil {
		return nil, err
	}
	err = r.runRounds(ctx, r.baseline, r.open(), r.keepToBudget)
	for err == nil {
		open := r.open()
		if len(open) == 0 || open[0].confirmed {
			break
		}
		err = r.confirm(ctx, open[0])
	}
	if err != nil && !errors.Is(err, errOutOfTime) {
		return nil, err
	}
	return r.advice(err)
}

// runUnchanged runs the trials that remedies are chosen by. One is enough if
// the pods wait for their own probes: that is no fluke, and nothing is left to try.
func (r *race) runUnchanged(ctx context.Context) error {
	if err := r.bringTo(ctx, min(r.waveSize, firstTrials), r.baseline); err != nil {
		return err
	}
	remedies, err := r.remedies(r.baseline.trials[0])
	if err != nil {
		return harnessError(err)
	}
	canBeTried := slices.ContainsFunc(remedies, func(remedy finding.Remedy) bool { return len(remedy.Set) > 0 })
	if len(remedies) > 0 && isAboutProbes(remedies[0]) && !canBeTried && r.tooRare() == nil {
		return nil
	}
	return r.bringTo(ctx, firstTrials, r.baseline)
}

func isAboutProbes(r finding.Remedy) bool {
	return r.For == "probe-slow" || r.For == string(phase.Probes)
}

func (r *race) newArm(name string, s scenarios.Scenario) *arm {
	lab := r.Lab
	lab.mayAvoidFaults = r.fresh != nil // Every arm after the two baselines has a remedy.
	return &arm{scenario: s, candidate: candidate{name: name, ask: lab.watchMeasure(name, s, r.Measure)}}
}

// enter makes an arm of each remedy that changes the scenario in a way of its own.
func (r *race) enter(s scenarios.Scenario) error {
	var names []string
	for _, trial := range r.baseline.trials {
		remedies, err := r.remedies(trial)
		if err != nil {
			return harnessError(err)
		}
		for _, remedy := range remedies {
			if slices.ContainsFunc(r.arms, func(a *arm) bool { return a.remedy.Name == remedy.Name }) {
				continue
			}
			if len(remedy.Set) == 0 {
				r.arms = append(r.arms, &arm{remedy: remedy, dropped: byHand})
				continue
			}
			remedy, changed, err := apply(remedy, s)
			same := func(a *arm) bool { return sameScenario(a.scenario, changed) }
			if err == nil && (same(r.baseline) || slices.ContainsFunc(r.arms, same)) {
				continue
			}
			a := r.newArm("with-"+remedy.Name, changed)
			a.remedy, a.against, r.arms = remedy, r.baseline, append(r.arms, a)
			if err != nil {
				a.dropped = "it does not fit this scenario: " + firstLine(err)
			} else {
				names = append(names, remedy.Name)
			}
		}
	}
	r.notef("remedies to try: %s", cmp.Or(words.And(names), "none"))
	return nil
}

// open returns the arms that are not dropped, best first.
func (r *race) open() []*arm {
	open := slices.DeleteFunc(slices.Clone(r.arms), func(a *arm) bool { return a.dropped != "" })
	worst := func(a *arm) float64 { return r.ratio(a).Point.High }
	slices.SortStableFunc(open, func(a, b *arm) int { return cmp.Compare(worst(a), worst(b)) })
	return open
}

func (r *race) ratio(a *arm) stats.Estimate {
	if a.valid() == 0 || a.against.valid() == 0 {
		return stats.Estimate{Point: stats.AtLeast(0), Interval: stats.AtLeast(0)}
	}
	return stats.Unpaired.Ratio(a.against.values, a.values, r.Metric.Quantity().Unit, 1-r.confidence)
}

func (r *race) helps(a *arm) bool {
	ratio := r.ratio(a)
	return ratio.Interval.High < 1 && ratio.Point.High <= worthwhile
}

// runRounds gives the arms a trial each, round after round, until each helps or is
// dropped. The baseline runs in every round, so that drift falls on all alike.
func (r *race) runRounds(ctx context.Context, baseline *arm, arms []*arm, afterRound func(round int)) error {
	for round := 1; len(arms) > 0; round++ {
		if err := r.bringTo(ctx, round, append([]*arm{baseline}, arms...)...); err != nil {
			return err
		}
		for _, a := range arms {
			r.drop(a, r.objection(a, round))
		}
		afterRound(round)
		arms = slices.DeleteFunc(arms, func(a *arm) bool { return a.dropped != "" || round >= r.enough && r.helps(a) })
	}
	return nil
}

// objection says why an arm deserves no more trials, if it does not.
func (r *race) objection(a *arm, round int) string {
	switch {
	case a.unusable():
		return "it could not be tried: " + a.why
	case slices.ContainsFunc(a.trials, func(t *results.Trial) bool { return t.Crash != nil }):
		return "a component crashed with it"
	case a.failed > 0 && a.against.failed == 0:
		return "pods did not finish"
	}
	fastest := slices.MinFunc(a.values, func(x, y stats.Range) int { return cmp.Compare(x.High, y.High) })
	slowest := stats.NewDistribution(a.against.values).Stat(stats.Max)
	switch ratio := r.ratio(a); {
	case round < firstTrials || r.helps(a):
		return ""
	case !fastest.Bounded():
		return "pods did not finish"
	case fastest.High > worthwhile*slowest.Low || round >= r.enough && ratio.Point.High > worthwhile:
		return "it saved less than a tenth"
	case round >= 2*r.enough:
		return couldBeChance
	}
	return ""
}

func (r *race) drop(a *arm, reason string) {
	if a.dropped = reason; reason != "" {
		r.notef("dropping %s: %s", a.remedy.Name, reason)
	}
}

const (
	byHand        = "podstall cannot make this change in a scenario"
	couldBeChance = "its saving could be chance"
	// outOfBudget is the reason of an arm that more time might have cleared.
	outOfBudget = "the budget left no time for it"
)

// keepToBudget drops the worst arms until the next round leaves time to finish
// and confirm the best. It drops them as late as it can, when most is known.
func (r *race) keepToBudget(round int) {
	// Fewer trials may fit side by side than are allowed to.
	var worked time.Duration
	for _, a := range append([]*arm{r.baseline}, r.arms...) {
		worked += time.Duration(a.asked) * a.longest
	}
	parallelism := min(float64(r.waveSize), worked.Seconds()/time.Since(r.began).Seconds())
	for open := r.open(); len(open) > 1 && round < r.enough; open = r.open() {
		perRound := r.baseline.longest
		for _, a := range open {
			perRound += a.longest
		}
		needed := perRound + time.Duration(2*r.enough-round-1)*(r.baseline.longest+open[0].longest)
		if r.budget.allows(time.Duration(float64(needed) / parallelism)) {
			return
		}
		r.drop(open[len(open)-1], outOfBudget)
	}
}

// confirm tries the best arm in fresh trials, because the best of many is partly the best by chance.
func (r *race) confirm(ctx context.Context, a *arm) error {
	r.notef("confirming with fresh trials: %s", a.remedy.Name)
	again := r.newArm("with-"+a.remedy.Name+"-fresh", a.scenario)
	again.remedy, again.against = a.remedy, r.fresh
	if err := r.runRounds(ctx, r.fresh, []*arm{again}, func(int) {}); err != nil {
		return err
	}
	if again.confirmed = again.dropped == ""; !again.confirmed {
		again.dropped = "in fresh trials, " + again.dropped
	}
	*a = *again
	return nil
}

// bringTo runs trials until each arm has so many valid ones, or is unusable.
// The first arm is a baseline, which the search cannot do without.
func (r *race) bringTo(ctx context.Context, trials int, arms ...*arm) error {
	return r.runWaves(ctx, func() (picks []*candidate, err error) {
		if arms[0].unusable() {
			return nil, arms[0].failure("the unchanged scenario")
		}
		for _, a := range arms {
			if !a.unusable() {
				picks = append(picks, slices.Repeat([]*candidate{&a.candidate}, max(0, trials-a.valid()))...)
			}
		}
		return picks, nil
	})
}

// advice sums the race up. It passes on unfinished, unless there is a confirmed winner all the same.
func (r *race) advice(unfinished error) (*Advice, error) {
	advice := &Advice{Measure: r.Measure, Baseline: median(r.baseline.values), Remedies: []Outcome{}, Dropped: []Outcome{}}
	tallies := []tally{r.baseline.tally, r.fresh.tally}
	for _, a := range r.open() {
		if !r.helps(a) {
			// Later trials of the baseline can undo a saving that seemed sure.
			if a.dropped = couldBeChance; unfinished != nil {
				a.dropped = outOfBudget
			}
			continue
		}
		o, err := r.outcome(a), error(nil)
		if o.Costs, err = costs(r.Measure, a.against.trials, a.trials); err != nil {
			return nil, err
		}
		advice.Remedies, tallies = append(advice.Remedies, o), append(tallies, a.tally)
	}
	for _, a := range r.arms {
		if a.dropped != "" {
			advice.Dropped = append(advice.Dropped, r.outcome(a))
		}
		if a.dropped == outOfBudget && len(advice.Remedies) == 0 {
			unfinished = errOutOfTime
		}
	}
	if len(advice.Remedies) == 0 && unfinished == nil {
		unfinished = r.tooRare()
		advice.tooRare = unfinished != nil
	}
	advice.Warnings = busyWarnings(tallies...)
	if i := slices.IndexFunc(advice.Remedies, func(o Outcome) bool { return o.Confirmed }); i >= 0 {
		winner := advice.Remedies[i]
		advice.Baseline = median(r.fresh.values)
		advice.Remedies, unfinished = slices.Insert(slices.Delete(advice.Remedies, i, i+1), 0, winner), nil
	}
	return advice, unfinished
}

// tooRare returns an error if the unchanged scenario's typical trial lacks the
// symptom. No remedy can then be seen to cure it, which does not mean that none does.
func (r *race) tooRare() error {
	var trials []results.Trial
	for _, t := range r.baseline.trials {
		trials = append(trials, *t)
	}
	rate := compare.RateOf(trials)
	if r.baseline.scenario.Symptom == nil || rate.Trials == 0 || 2*rate.Hits > rate.Trials {
		return nil
	}
	return fmt.Errorf("%w: the symptom showed in %d of %s without a remedy, which is too few to judge one by; "+
		"make the scenario heavier, or remove the symptom with --set symptom=null",
		ErrNoAnswer, rate.Hits, words.Count(rate.Trials, "trial"))
}

func (r *race) outcome(a *arm) Outcome {
	ratio := r.ratio(a)
	o := Outcome{Remedy: a.remedy, Trials: a.valid(), Typical: median(a.values), Reason: a.dropped}
	o.Ratio, o.Confirmed = stats.Finite(ratio.Point.High), a.confirmed
	if ratio.Interval != stats.AtLeast(0) {
		o.Low, o.High = stats.Finite(ratio.Interval.Low), stats.Finite(ratio.Interval.High)
	}
	return o
}
