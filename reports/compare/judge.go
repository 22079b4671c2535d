package compare

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/podstall/podstall/internal/quantity"
	"github.com/podstall/podstall/internal/stats"
	"github.com/podstall/podstall/internal/words"
	"github.com/podstall/podstall/scenarios"
)

const (
	// rounding keeps a ratio that equals its limit from straddling it.
	rounding = 1e-9
	// Beyond mostTrials, more trials are no practical remedy.
	mostTrials = 500
)

// unknown is the range of a value of which nothing is known.
var unknown = stats.AtLeast(0)

// A match is a pair with the values and the limits that one check is about.
type match struct {
	// baseline is nil for a lone variant.
	baseline  *sample
	candidate sample
	design    stats.Design
	gate      scenarios.Gate
	quantity  quantity.Quantity
	// alpha is this comparison's share of the error rate.
	alpha float64
}

// match takes a quantity's values in the given batches, or else in the gate's.
func (p pair) match(g scenarios.Gate, q quantity.Quantity, batches ...string) match {
	if batches == nil && g.Batch != "" {
		batches = []string{g.Batch}
	}
	m := match{candidate: p.candidate.sample(q, batches...), design: p.design, gate: g, quantity: q, alpha: p.alpha}
	if p.baseline != nil {
		m.baseline = new(p.baseline.sample(q, batches...))
	}
	return m
}

// An objection is a check, with the number of trials that would settle it.
type objection struct {
	Check
	trialsNeeded int
}

func undecided(reason, remedy string) objection {
	return objection{Check: Check{Inconclusive, reason, remedy}}
}

func decided(verdict Verdict, reason string) objection {
	return objection{Check: Check{Verdict: verdict, Reason: reason}}
}

// judge applies the gate's checks beside the pair's own. A pass needs them all;
// one failure is enough.
func (m match) judge(others []objection) Comparison {
	c := m.compare()
	var limits []objection
	if m.baseline != nil && m.gate.HasRatio() {
		limits = append(limits, m.checkRatio(c))
	}
	if limit, ok := m.gate.Limit(); ok {
		absolute := m.checkMax(limit)
		if absolute.Verdict == Pass && len(limits) > 0 && limits[0].Verdict != Pass {
			// Whoever gave only an absolute limit may not know of the default ratio.
			limits[0].Reason += fmt.Sprintf(" The limit of %s is kept; to judge by it alone, "+
				"use --max-ratio none, or maxRatio: none in the gate.", LimitText(m.gate, limit))
		}
		limits = append(limits, absolute)
	}
	// Among checks with one verdict the first is reported. A broken limit says
	// the most about a failure, and missing data about an open answer.
	all := slices.Concat(m.checkData(), m.checkStalls(c), others, limits)
	if i := slices.IndexFunc(limits, func(o objection) bool { return o.Verdict == Fail }); i >= 0 {
		all = limits[i:]
	} else if m.baseline != nil && c.Ratio.High > m.gate.Ratio() {
		// The gate's own quantity is suspect, so it says more than the others do.
		all = slices.Concat(m.checkData(), m.checkStalls(c), limits, others)
	}
	chosen := gravest(all)
	c.Check, c.TrialsNeeded = chosen.Check, chosen.trialsNeeded
	return c
}

func (m match) samples() []sample {
	if m.baseline == nil {
		return []sample{m.candidate}
	}
	return []sample{*m.baseline, m.candidate}
}

func (m match) side(s sample) Side {
	values := s.stats(m.gate.Statistic())
	side := Side{
		Name: s.Name, Trials: len(s.trials), Invalid: len(s.invalid), Unmeasured: s.unmeasured, Stalled: m.stalls(s),
		Unit: m.quantity.Unit, Values: values, Typical: stats.NewDistribution(values).Median(),
	}
	for _, t := range s.trials {
		side.UnfinishedPods += t.pods.Unfinished()
	}
	return side
}

// compare gives a comparison's figures, without a verdict.
func (m match) compare() Comparison {
	c := Comparison{
		Candidate: m.side(m.candidate), Paired: m.design == stats.Paired, Confidence: 1 - m.alpha,
		Ratio: unknown, Interval: unknown, Delta: stats.Range{Low: math.Inf(-1), High: math.Inf(1)},
	}
	if m.baseline == nil {
		return c
	}
	c.Baseline = new(m.side(*m.baseline))
	if before, after := m.values(); len(before) > 0 && len(after) > 0 {
		ratio := m.design.Ratio(before, after, m.quantity.Unit, m.alpha)
		c.Ratio, c.Interval, c.Delta = ratio.Point, ratio.Interval, m.design.Gap(before, after, m.alpha).Interval
	}
	return c
}

// values returns the numbers that a ratio rests on, one for each trial.
func (m match) values() (before, after []stats.Range) {
	base, cand := *m.baseline, m.candidate
	if m.design == stats.Paired {
		base, cand = base.sharedWith(cand)
	}
	return base.stats(m.gate.Statistic()), cand.stats(m.gate.Statistic())
}

// claim describes a comparison's ratio, as the start of a sentence.
func (m match) claim(c Comparison) string {
	base, cand := *c.Baseline, c.Candidate
	subject := fmt.Sprintf("The %s of %s is", m.gate.Title(), cand.Name)
	if c.Ratio == unknown || math.IsInf(c.Ratio.Low, 1) {
		return fmt.Sprintf("%s %s and that of %s is %s",
			subject, cand.Format(cand.Typical), base.Name, base.Format(base.Typical))
	}
	figures := c.IntervalText()
	if c.MediansAgree() {
		figures = fmt.Sprintf("%s against %s; %s", cand.Format(cand.Typical), base.Format(base.Typical), figures)
	}
	return fmt.Sprintf("%s %s that of %s (%s)", subject, c.RatioText(), base.Name, figures)
}

// checkRatio holds the ratio, and the gap that is ignored, against their limits.
func (m match) checkRatio(c Comparison) objection {
	before, after := m.values()
	base, cand, n := *c.Baseline, c.Candidate, min(len(before), len(after))
	if n == 0 {
		return m.tooFew(fmt.Sprintf("%s and %s have no valid trials to compare.", base.Name, cand.Name), m.design)
	}
	claim := m.claim(c)
	limit, minDelta := m.gate.Ratio()*(1+rounding), m.gate.Delta()*(1+rounding)
	ignored := LimitText(m.gate, m.gate.Delta())
	switch {
	case c.Interval.High <= limit:
		return decided(Pass, fmt.Sprintf("%s, within the limit of %g×.", claim, m.gate.Ratio()))
	case minDelta > 0 && c.Delta.High <= minDelta:
		return decided(Pass, fmt.Sprintf("%s, but the gap is within the %s that is ignored.", claim, ignored))
	case c.Interval.Low > limit && (minDelta == 0 || c.Delta.Low > minDelta):
		return decided(Fail, fmt.Sprintf("%s, above the limit of %g×.", claim, m.gate.Ratio()))
	case c.Interval == unknown && n < m.design.FewestTrials(m.alpha):
		noun := "trial"
		if c.Paired {
			noun = "round"
		}
		return m.tooFew(fmt.Sprintf("%s, from only %s.", claim, words.Count(n, noun)), m.design)
	case !c.Ratio.Exact() && cand.UnfinishedPods+base.UnfinishedPods > 0:
		return undecided(claim+", and the ratio is uncertain because some pods did not finish.",
			"Raise the timeout so that they finish.")
	}

	reason := fmt.Sprintf("%s, which does not settle the limit of %g×.", claim, m.gate.Ratio())
	if c.Interval.Low > limit {
		reason = fmt.Sprintf("%s, but the gap may be within the %s that is ignored.", claim, ignored)
	}
	if m.quantity.Unit != quantity.Seconds && slices.Contains(slices.Concat(before, after), stats.Exactly(0)) {
		return undecided(reason,
			"A ratio means little if a value is 0; allow a gap with --min-delta, or use --max with --max-ratio none.")
	}
	// The verdict changes at the ratio or at the ignored gap, whichever allows more.
	flip := max(m.gate.Ratio(), 1+minDelta/max(stats.Resolution, base.Typical.Low))
	needed := m.design.TrialsToTell(c.Ratio.Low/flip, before, after, m.quantity.Unit, m.alpha)
	if !(needed <= mostTrials) || n >= mostTrials {
		return undecided(reason, "The ratio is so near the limit that more trials will not decide; "+
			"change the limit, or use a quieter machine.")
	}
	// Fewer than half as many again would hardly narrow the interval.
	trials := max(int(needed), n+(n+1)/2)
	return needing(trials, reason, "About %d trials in all would likely settle it (--trials, or maxTrials).")
}

func (m match) tooFew(reason string, design stats.Design) objection {
	return needing(design.FewestTrials(m.alpha), reason,
		"A verdict needs at least %d valid trials of each variant (--trials).")
}

func needing(trials int, reason, remedy string) objection {
	return objection{Check{Inconclusive, reason, fmt.Sprintf(remedy, trials)}, trials}
}

// checkMax holds the trials against the absolute limit. A failure needs the
// interval of their median above it; a pass needs every one of them within it.
// With no statistic named, the limit is for every pod.
func (m match) checkMax(limit float64) objection {
	m.gate.Stat = cmp.Or(m.gate.Stat, stats.Max)
	side := m.side(m.candidate)
	n, over := len(side.Values), 0
	if n == 0 {
		return m.tooFew(side.Name+" has no valid trials.", stats.Paired)
	}
	// A pod whose watch ended at the limit took longer than the limit.
	values := slices.Clone(side.Values)
	for i, v := range values {
		if v.High > limit {
			over++
		}
		if !v.Bounded() && m.quantity.Unit == quantity.Seconds {
			values[i].Low = math.Nextafter(v.Low, v.High)
		}
	}
	text := LimitText(m.gate, limit)
	claim := fmt.Sprintf("The %s of %s is typically %s", m.gate.Title(), side.Name, side.Format(side.Typical))
	tally := fmt.Sprintf("%s, and not within the limit of %s in %d of %s.", claim, text, over, words.Count(n, "trial"))
	switch {
	// The sign test needs as many values as the signed-rank test needs pairs.
	case n < stats.Paired.FewestTrials(m.alpha):
		return m.tooFew(fmt.Sprintf("%s against a limit of %s, from only %s.", claim, text, words.Count(n, "trial")),
			stats.Paired)
	case over == 0:
		return decided(Pass, fmt.Sprintf("%s, and within the limit of %s in all %d trials.", claim, text, n))
	case stats.NewDistribution(values).MedianInterval(m.alpha).Low > limit:
		return decided(Fail, tally)
	case 2*over > n:
		return undecided(tally, "More trials would likely prove a failure (--trials, or maxTrials).")
	}
	return undecided(tally,
		"To pass, every trial must be within the limit. Find the cause with `podstall diagnose`, or raise the limit.")
}
