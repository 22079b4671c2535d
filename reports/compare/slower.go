package compare

import (
	"fmt"
	"slices"

	"github.com/podstall/podstall/internal/quantity"
	"github.com/podstall/podstall/internal/stats"
	"github.com/podstall/podstall/internal/words"
)

// The checks beside a gate's own do not share its error rate, as six rounds have
// none to spare. Instead they need a margin over the limit, which noise seldom reaches.
const (
	nearMargin = 1.1
	// farMargin is for checks that have many chances to be wrong: one for each trial or batch.
	farMargin = 1.5
)

// The gaps in seconds that these checks ignore. A kubelet looks at its containers
// once a second, so the less evidence a check has, the larger its gap must be.
const (
	provenGap = 0.5
	likelyGap = 1
	trialGap  = 2
)

// ignoredGap is the gate's minDelta, and for a time at least the given seconds.
func (m match) ignoredGap(seconds float64) float64 {
	return max(m.gate.Delta(), seconds*oneIf(m.quantity.Unit == quantity.Seconds)) * (1 + rounding)
}

// checkProvenGrowth fails a candidate whose whole interval is a margin above the limit.
func (m match) checkProvenGrowth(margin float64) []objection {
	c := m.compare()
	if c.Interval.Low <= m.gate.Ratio()*margin || c.Delta.Low <= m.ignoredGap(provenGap) {
		return nil
	}
	return []objection{decided(Fail, fmt.Sprintf("%s, above the limit of %g×.", m.claim(c), m.gate.Ratio()))}
}

// checkGrowth also withholds a pass from a candidate that is probably above the limit.
func (m match) checkGrowth() []objection {
	// The lower end of each value counts, as values that were never seen have their own check.
	before, after := m.values()
	for _, values := range [][]stats.Range{before, after} {
		for i := range values {
			values[i].High = values[i].Low
		}
	}
	if len(before) == 0 || len(after) == 0 {
		return nil
	}
	limit, ratio := m.gate.Ratio()*(1+rounding), m.design.Ratio(before, after, m.quantity.Unit, m.alpha)
	if ratio.Point.Low <= limit {
		return nil
	}
	gap := m.design.Gap(before, after, m.alpha)
	certain := ratio.Interval.Low > limit && gap.Interval.Low > m.ignoredGap(provenGap)
	if !certain && gap.Point.Low <= m.ignoredGap(likelyGap) {
		return nil
	}
	return append(m.checkProvenGrowth(nearMargin), undecided(
		fmt.Sprintf("%s, so it may be above the limit of %g×.", m.claim(m.compare()), m.gate.Ratio()),
		fmt.Sprintf("Run more trials (--trials, or maxTrials), or give %s a gate with limits of its own.",
			m.quantity.Name)))
}

// isSlow reports whether one trial's value is far above the one that was expected.
func (m match) isSlow(value, expected float64) bool {
	return value > expected*max(1, m.gate.Ratio())*farMargin && value > expected+m.ignoredGap(trialGap)
}

// slowTrials returns the largest values of the trials that were far slower than the
// baseline's usual trial and than the other side in the same round, in descending order.
func (m match) slowTrials(s, other sample) (values []float64) {
	usual := m.baseline.usualLargest()
	var partners map[string]trial
	if m.design == stats.Paired {
		partners = other.byRound()
	}
	for _, t := range s.trials {
		if value := t.largest().Low; m.isSlow(value, max(usual, partners[t.round].largest().Low)) {
			values = append(values, value)
		}
	}
	slices.Sort(values)
	slices.Reverse(values)
	return values
}

// checkSlowTrials looks for what a median of trials misses. A slow trial is excused
// only by one of the baseline that is about as slow.
func (m match) checkSlowTrials() []objection {
	if len(m.baseline.trials) == 0 {
		return nil
	}
	base, cand := m.slowTrials(*m.baseline, m.candidate), m.slowTrials(m.candidate, *m.baseline)
	for i, value := range cand {
		if i < len(base) && !m.isSlow(value, base[i]) {
			continue
		}
		unit := m.quantity.Unit
		reason := fmt.Sprintf(
			"The %s was far above the usual %s in %d of %s of %s (at worst %s), and in %d of %s",
			m.quantity.Title("max", m.gate.Batch), unit.Format(m.baseline.usualLargest()),
			len(cand), words.Count(len(m.candidate.trials), "trial"), m.candidate.Name, unit.Format(cand[0]),
			len(base), m.baseline.Name)
		return m.objectToSlowTrials(len(base), len(cand), reason)
	}
	return nil
}

// checkInvalidTrials keeps a trial that broke while its pods were stalling from
// being left out as an accident.
func (m match) checkInvalidTrials() []objection {
	// Without a baseline, the candidate's own valid trials say what is usual.
	usual := m.candidate.usualLargest()
	if m.baseline != nil && m.gate.HasRatio() {
		usual = m.baseline.usualLargest()
	} else {
		m.gate.MaxRatio = 1
	}
	limit, limited := m.gate.Limit()
	for _, t := range m.candidate.invalid {
		if waited := t.largest().Low; m.isSlow(waited, usual) || limited && waited > limit {
			return []objection{undecided(fmt.Sprintf("Trial %s of %s is invalid, but it cannot be left out: "+
				"it broke while its %s was far above the usual %s.",
				t.round, m.candidate.Name, m.quantity.Title("max", m.gate.Batch), m.quantity.Unit.Format(usual)),
				"Find why its pods stalled with `podstall diagnose`, and run again.")}
		}
	}
	return nil
}
