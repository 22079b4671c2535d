package compare

import (
	"fmt"
	"math"
	"slices"

	"github.com/montanaflynn/stats"

	"github.com/podstall/podstall/scenarios"
)

const (
	// resolution stands in for smaller times, as zero has no logarithm.
	resolution = 0.001
	// rounding keeps a ratio that equals its limit from straddling it.
	rounding = 1e-9
	// A finished trial counts as stalled when its slowest pod takes stallFactor
	// times as long as usual and stallSeconds more. Noise does not reach that.
	stallFactor  = 3
	stallSeconds = 5
	// Beyond mostTrials, more trials are no practical remedy.
	mostTrials = 500
)

// A match is one candidate with all that is needed to judge it.
type match struct {
	// baseline is nil for a lone variant.
	baseline  *sample
	candidate sample
	paired    bool
	gate      scenarios.Gate
	// alpha is this comparison's share of the error rate.
	alpha float64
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

// judge applies every check. A pass needs them all; one failure is enough.
func (m match) judge() Comparison {
	c := Comparison{
		Candidate: m.side(m.candidate, m.baseline), Paired: m.paired, Confidence: 1 - m.alpha,
		Ratio: atLeast(0), Interval: atLeast(0), Delta: Range{math.Inf(-1), math.Inf(1)},
	}
	var limits []objection
	if m.baseline != nil {
		c.Baseline = new(m.side(*m.baseline, &m.candidate))
		limits = append(limits, m.checkRatio(&c))
	}
	if m.gate.Max > 0 {
		limits = append(limits, m.checkMax(c.Candidate))
	}
	// Among checks with one verdict the first is reported. A broken limit says
	// the most about a failure, and missing data about an open answer.
	all := slices.Concat(m.checkData(), m.checkStalls(c), limits)
	if i := slices.IndexFunc(limits, func(o objection) bool { return o.Verdict == Fail }); i >= 0 {
		all = limits[i:]
	}
	chosen := all[0]
	for _, o := range all[1:] {
		if chosen.Verdict.And(o.Verdict) != chosen.Verdict {
			chosen = o
		}
	}
	c.Check, c.TrialsNeeded = chosen.Check, chosen.trialsNeeded
	return c
}

func (m match) measure() string { return fmt.Sprintf("%s %s time", m.gate.Stat, m.gate.Metric) }

func (m match) samples() []sample {
	if m.baseline == nil {
		return []sample{m.candidate}
	}
	return []sample{*m.baseline, m.candidate}
}

func (m match) side(s sample, other *sample) Side {
	values := s.stats(m.gate.Stat)
	side := Side{Name: s.name, Trials: len(s.trials), Invalid: s.invalid, Values: values, Typical: NewDistribution(values).Median()}
	var partners map[string]Distribution
	if m.paired {
		partners = other.byRound()
	}
	usual := NewDistribution(s.stats(scenarios.StatMax)).Stat(scenarios.StatP50).Low
	for _, t := range s.trials {
		side.UnfinishedPods += t.pods.Unfinished()
		// A round that was slow for both variants had a slow machine, not a stall.
		expected := usual
		if partner := partners[t.round].Stat(scenarios.StatMax); partner.Bounded() {
			expected = max(usual, partner.Low)
		}
		limit := max(expected*stallFactor*max(1, m.gate.MaxRatio), expected+max(stallSeconds, m.gate.MinDelta.Seconds()))
		if t.pods.Stat(scenarios.StatMax).High > limit {
			side.Stalled++
		}
	}
	return side
}

// checkData withholds a pass when the trials that are absent could hide a failure.
func (m match) checkData() []objection {
	var found []objection
	for i, s := range m.samples() {
		othersInvalid := 0
		if m.baseline != nil {
			othersInvalid = m.samples()[1-i].invalid
		}
		// One lost trial is an accident; two more than the other side is a pattern.
		if s.invalid >= othersInvalid+2 || s.invalid > len(s.trials) {
			found = append(found, undecided(
				fmt.Sprintf("%s has %d of %s invalid, which could hide a failure.", s.name, s.invalid, count(s.invalid+len(s.trials), "trial")),
				"Fix what broke them (the report gives each reason) and run again."))
		}
		if s.missing > 0 {
			found = append(found, undecided(
				fmt.Sprintf("The run is incomplete: %s lacks %s.", s.name, count(s.missing, "planned trial")),
				"Give all of its shards, or finish it with `podstall run --resume`."))
		}
	}
	return found
}

// checkStalls looks for what a median misses: a stall in only some trials or pods.
func (m match) checkStalls(c Comparison) []objection {
	cand := c.Candidate
	if cand.Stalled == 0 {
		return nil
	}
	what := "a pod far slower than usual"
	if cand.UnfinishedPods > 0 {
		what = fmt.Sprintf("%s never %s", count(cand.UnfinishedPods, "pod"), m.gate.Metric)
	}
	reason := fmt.Sprintf("%s stalled in %d of %s (%s)", cand.Name, cand.Stalled, count(cand.Trials, "trial"), what)
	o := undecided(reason+", which forbids a pass.", "Find the cause with `podstall diagnose`, or raise the timeout if the pods were only slow.")
	if base := c.Baseline; base != nil && base.Trials > 0 {
		reason += fmt.Sprintf(" and %s in %d of %d", base.Name, base.Stalled, base.Trials)
		if p := fisher(base.Stalled, base.Trials, cand.Stalled, cand.Trials); p <= m.alpha/2*slack {
			return []objection{decided(Fail, fmt.Sprintf("%s, too many for chance (Fisher's exact test, p = %.2g).", reason, p))}
		}
		o.Reason = reason + ", which forbids a pass but proves no regression."
		if o.trialsNeeded = m.trialsToProveStalls(*base, cand); o.trialsNeeded > 0 {
			o.Remedy = fmt.Sprintf("At these rates about %d trials would prove one; `podstall diagnose` names the cause.", o.trialsNeeded)
		}
	}
	return []objection{o}
}

func (m match) trialsToProveStalls(base, cand Side) int {
	for n := cand.Trials + 1; n <= mostTrials; n++ {
		if fisher((base.Stalled*n+base.Trials-1)/base.Trials, n, cand.Stalled*n/cand.Trials, n) <= m.alpha/2 {
			return n
		}
	}
	return 0
}

// checkRatio estimates the ratio into c, and holds it against the limit.
func (m match) checkRatio(c *Comparison) objection {
	base, cand, estimator := *m.baseline, m.candidate, unpairedShift
	if m.paired {
		base, cand = base.sharedWith(cand)
		estimator = pairedShift
	}
	before, after := base.stats(m.gate.Stat), cand.stats(m.gate.Stat)
	n := min(len(before), len(after))
	if n == 0 {
		return m.tooFew(fmt.Sprintf("%s and %s have no valid trials to compare.", m.baseline.name, m.candidate.name), m.paired)
	}
	ratio := estimator(logs(before), logs(after), m.alpha)
	c.Ratio, c.Interval = exp(ratio.point), exp(ratio.interval)
	c.Delta = estimator(before, after, m.alpha).interval

	limit, minDelta := m.gate.MaxRatio*(1+rounding), m.gate.MinDelta.Seconds()*(1+rounding)
	claim := fmt.Sprintf("The %s of %s is %s that of %s (%s against %s; %s)", m.measure(), c.Candidate.Name, c.RatioText(),
		c.Baseline.Name, c.Candidate.Typical.Seconds(), c.Baseline.Typical.Seconds(), c.IntervalText())
	if c.Ratio == atLeast(0) {
		claim = fmt.Sprintf("The %s of %s is %s and that of %s is %s", m.measure(), c.Candidate.Name,
			c.Candidate.Typical.Seconds(), c.Baseline.Name, c.Baseline.Typical.Seconds())
	}
	switch {
	case c.Interval.High <= limit:
		return decided(Pass, fmt.Sprintf("%s, within the limit of %g×.", claim, m.gate.MaxRatio))
	case minDelta > 0 && c.Delta.High <= minDelta:
		return decided(Pass, fmt.Sprintf("%s, but the gap is within the %s that is ignored.", claim, m.gate.MinDelta))
	case c.Interval.Low > limit && (minDelta == 0 || c.Delta.Low > minDelta):
		return decided(Fail, fmt.Sprintf("%s, above the limit of %g×.", claim, m.gate.MaxRatio))
	case c.Interval == atLeast(0) && n < fewestTrials(m.paired, m.alpha):
		return m.tooFew(fmt.Sprintf("%s, from only %s.", claim, count(n, m.unit())), m.paired)
	case !c.Ratio.Exact():
		return undecided(claim+", and unfinished pods leave the ratio open.", "Raise the timeout so that they finish.")
	}

	reason := fmt.Sprintf("%s, which does not settle the limit of %g×.", claim, m.gate.MaxRatio)
	// The gate flips at whichever is the laxer of the ratio and the ignored gap.
	flip := max(m.gate.MaxRatio, 1+minDelta/max(resolution, c.Baseline.Typical.Low))
	if c.Interval.Low > limit {
		reason = fmt.Sprintf("%s, but the gap may be within the %s that is ignored.", claim, m.gate.MinDelta)
	}
	needed := m.trialsToSettle(logs(before), logs(after), math.Log(c.Ratio.Low/flip))
	if needed > mostTrials {
		return undecided(reason, "It is too near the limit for more trials to tell; move the limit, or use a quieter machine.")
	}
	o := undecided(reason, fmt.Sprintf("About %d trials in all would likely settle it (--trials, or maxTrials).", needed))
	o.trialsNeeded = needed
	return o
}

func (m match) unit() string {
	if m.paired {
		return "round"
	}
	return "trial"
}

func (m match) tooFew(reason string, paired bool) objection {
	needed := fewestTrials(paired, m.alpha)
	o := undecided(reason, fmt.Sprintf("A verdict needs at least %d valid trials of each variant (--trials).", needed))
	o.trialsNeeded = needed
	return o
}

// trialsToSettle is the number of trials that would tell a gap of this size,
// in logarithms, from zero four times in five.
func (m match) trialsToSettle(before, after []Range, gap float64) int {
	variance := func(values []Range) float64 {
		v, _ := stats.SampleVariance(NewDistribution(values).lows)
		return v
	}
	spread := variance(before) + variance(after)
	if m.paired {
		differences := make([]Range, len(before))
		for i := range before {
			differences[i] = exactly(after[i].Low - before[i].Low)
		}
		spread = variance(differences)
	}
	const power, rankEfficiency = 0.84, 0.955
	needed := spread * math.Pow((zScore(m.alpha)+power)/gap, 2) / rankEfficiency
	if !(needed <= mostTrials) {
		return mostTrials + 1
	}
	have := min(len(before), len(after))
	return max(int(math.Ceil(needed)), have+(have+1)/2)
}

// checkMax holds the trials against the absolute limit. A failure needs the
// interval of their median above it; a pass needs every one of them within it.
func (m match) checkMax(side Side) objection {
	d, limit := NewDistribution(side.Values), m.gate.Max.Seconds()
	if d.Len() == 0 {
		return m.tooFew(side.Name+" has no valid trials.", true)
	}
	over := 0
	for _, high := range d.highs {
		if high > limit {
			over++
		}
	}
	claim := fmt.Sprintf("The %s of %s is typically %s", m.measure(), side.Name, side.Typical.Seconds())
	tally := fmt.Sprintf("%s, and not within the limit of %s in %d of %s.", claim, m.gate.Max, over, count(d.Len(), "trial"))
	switch cut := signCut(d.Len(), m.alpha); {
	case cut == 0:
		return m.tooFew(fmt.Sprintf("%s against a limit of %s, from only %s.", claim, m.gate.Max, count(d.Len(), "trial")), true)
	case over == 0:
		return decided(Pass, fmt.Sprintf("%s, and within the limit of %s in all %d trials.", claim, m.gate.Max, d.Len()))
	// A pod whose watch ended at the limit took longer than the limit.
	case d.lows[cut-1] > limit || d.lows[cut-1] == limit && d.highs[cut-1] > limit:
		return decided(Fail, tally)
	case 2*over > d.Len():
		return undecided(tally, "More trials would likely prove a failure (--trials, or maxTrials).")
	}
	return undecided(tally, "A pass needs every trial within it: find why those were slow with `podstall diagnose`, or raise the limit.")
}

func (m match) warnings() []string {
	var warnings []string
	for _, s := range m.samples() {
		if s.invalid > 0 {
			warnings = append(warnings, fmt.Sprintf("Left out as invalid: %s of %s.", count(s.invalid, "trial"), s.name))
		}
		if slices.ContainsFunc(s.stats(m.gate.Stat), func(r Range) bool { return r.High < resolution }) {
			warnings = append(warnings, fmt.Sprintf("%s has times below 1 ms, which count as 1 ms; use a finer clock, or set --min-delta.", s.name))
		}
	}
	if m.paired {
		shared, _ := m.baseline.sharedWith(m.candidate)
		if lone := len(m.baseline.trials) + len(m.candidate.trials) - 2*len(shared.trials); lone > 0 {
			warnings = append(warnings, fmt.Sprintf("The ratio of %s to %s leaves out %s with no partner in the same round.",
				m.candidate.name, m.baseline.name, count(lone, "trial")))
		}
	}
	return warnings
}

func logs(times []Range) []Range {
	out := make([]Range, len(times))
	for i, t := range times {
		out[i] = Range{math.Log(max(resolution, t.Low)), math.Log(max(resolution, t.High))}
	}
	return out
}

func exp(r Range) Range { return Range{math.Exp(r.Low), math.Exp(r.High)} }
