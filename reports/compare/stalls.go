package compare

import (
	"fmt"
	"math"

	"github.com/podstall/podstall/internal/quantity"
	"github.com/podstall/podstall/internal/stats"
	"github.com/podstall/podstall/internal/words"
)

// A finished trial counts as stalled when its largest value is stallFactor times
// the usual one, and stallGap more in seconds or in number. Noise does not reach that.
const (
	stallFactor = 3
	stallGap    = 5
)

// stalls counts the trials with a value that was never seen, or that is far
// beyond the usual. What is usual never comes from the candidate, or a stall in
// all of its trials would be the norm: it is the largest value of the baseline's
// median trial or, where no ratio is judged, the absolute limit.
func (m match) stalls(s sample) (n int) {
	usual, _ := m.gate.Limit()
	factor := float64(stallFactor)
	var partners map[string]trial
	if m.baseline != nil && m.gate.HasRatio() {
		if usual = m.baseline.usualLargest(); len(m.baseline.trials) == 0 {
			usual = math.Inf(1) // No trial sets the norm.
		}
		factor *= max(1, m.gate.Ratio())
		if m.design == stats.Paired && s.variant != m.baseline.variant {
			partners = m.baseline.byRound()
		}
	}
	for _, t := range s.trials {
		// A round that was slow for the baseline too had a slow machine.
		expected := usual
		if partner := partners[t.round].largest(); partner.Bounded() {
			expected = max(usual, partner.Low)
		}
		limit := max(expected*factor, expected+max(stallGap, m.gate.Delta()))
		if largest := t.largest(); !largest.Bounded() || largest.High > limit {
			n++
		}
	}
	return n
}

// checkStalls looks for what a median misses: a stall in only some trials or pods.
func (m match) checkStalls(c Comparison) []objection {
	cand := c.Candidate
	if cand.Stalled == 0 {
		return nil
	}
	reason := fmt.Sprintf("%s stalled in %d of %s (%s)",
		cand.Name, cand.Stalled, words.Count(cand.Trials, "trial"), m.stallText(cand))
	base := c.Baseline
	if base == nil || base.Trials == 0 {
		return []objection{undecided(reason+", so the gate cannot pass.", findCause)}
	}
	reason += fmt.Sprintf(" and %s in %d of %d", base.Name, base.Stalled, base.Trials)
	if cand.UnfinishedPods == 0 {
		return m.objectToSlowTrials(base.Stalled, cand.Stalled, reason)
	}
	return m.objectToTrials(base.Stalled, cand.Stalled, reason)
}

func (m match) stallText(cand Side) string {
	ofPods := m.quantity.Per == quantity.PerPod && m.quantity.Unit == quantity.Seconds
	switch {
	case cand.UnfinishedPods > 0 && ofPods:
		return fmt.Sprintf("%s never %s", words.Count(cand.UnfinishedPods, "pod"), m.gate.Metric)
	case cand.UnfinishedPods > 0:
		return fmt.Sprintf("%s of %s not seen by the end", words.Count(cand.UnfinishedPods, "value"), m.gate.Metric)
	}
	worst := cand.Format(stats.NewDistribution(m.candidate.stats(stats.Max)).Stat(stats.Max))
	if ofPods {
		return "a pod far slower than usual, at worst " + worst
	}
	return fmt.Sprintf("%s far above the usual, at worst %s", m.gate.Metric, worst)
}

// objectToSlowTrials is objectToTrials for values that were all seen. Those need as
// many trials for a verdict as their ratio does.
func (m match) objectToSlowTrials(base, cand int, reason string) []objection {
	if len(m.candidate.trials) < m.design.FewestTrials(m.alpha) {
		return []objection{m.tooFew(reason+", so the gate cannot pass.", m.design)}
	}
	return m.objectToTrials(base, cand, reason)
}

// objectToTrials withholds a pass, given how many bad trials each side has.
func (m match) objectToTrials(base, cand int, reason string) []objection {
	return badTrials{base, len(m.baseline.trials), cand, len(m.candidate.trials)}.object(reason, m.alpha)
}

// badTrials are base of the baseline's trials before, and cand of the candidate's trials after.
type badTrials struct{ base, before, cand, after int }

func (b badTrials) chance() float64 { return stats.Fisher(b.base, b.before, b.cand, b.after) }

// object withholds a pass. It fails the candidate if that has too many more than the baseline for chance.
func (b badTrials) object(reason string, alpha float64) []objection {
	if p := b.chance(); p <= alpha/2*(1+rounding) {
		reason = fmt.Sprintf("%s: too many to be chance (Fisher's exact test, p = %.2g).", reason, p)
		return []objection{decided(Fail, reason)}
	}
	o := undecided(reason+". So the gate cannot pass, but this does not prove a regression.", findCause)
	for n := b.after + 1; n <= mostTrials && b.cand*b.before > b.base*b.after; n++ {
		if stats.Fisher((b.base*n+b.before-1)/b.before, n, b.cand*n/b.after, n) <= alpha/2 {
			const remedy = "At these rates, about %d trials would prove one; `podstall diagnose` names the cause."
			return []objection{needing(n, o.Reason, remedy)}
		}
	}
	return []objection{o}
}
