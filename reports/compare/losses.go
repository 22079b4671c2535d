package compare

import (
	"fmt"
	"math"
	"slices"

	"github.com/aclements/go-moremath/vec"
	summary "github.com/montanaflynn/stats"

	"github.com/podstall/podstall/internal/lists"
	"github.com/podstall/podstall/internal/quantity"
	"github.com/podstall/podstall/internal/stats"
	"github.com/podstall/podstall/internal/words"
)

const findCause = "Find the cause with `podstall diagnose`, or raise the timeout if the pods were only slow."

// A tally holds a count for each valid trial of one side.
type tally []float64

func (s sample) tally(count func(stats.Distribution) float64) tally {
	return lists.Map(s.trials, func(t trial) float64 { return count(t.pods) })
}

func (t tally) total() float64 { return vec.Sum(t) }

// usual is the median, and 0 for a side that has no valid trial.
func (t tally) usual() float64 {
	if median, err := summary.Median(summary.Float64Data(t)); err == nil {
		return median
	}
	return 0
}

// above counts the trials whose count is above a limit.
func (t tally) above(limit float64) int {
	return lists.Count(t, func(n float64) bool { return n > limit })
}

// expected is the total that so many trials would have at this side's rate.
func (t tally) expected(trials int) float64 {
	return t.total() * float64(trials) / float64(max(1, len(t)))
}

// checkAnyReady withholds a pass from a trial in which no pod was ready at the end.
// Its costs are those of a cluster that did no work, even if the baseline did none either.
// So does a trial that is silent about its pods, where others are not.
func (m match) checkAnyReady() []objection {
	told := slices.ContainsFunc(m.samples(), func(s sample) bool { return len(s.trials) > 0 })
	if n := m.candidate.unmeasured; n > 0 && told {
		reason := fmt.Sprintf("No ready time is given for %s of %s.", words.Count(n, "trial"), m.candidate.Name)
		return []objection{undecided(reason, "Add them; write >600 for a pod that was watched for 600 s.")}
	}
	for _, t := range m.candidate.trials {
		if t.pods.SeenTotal() == float64(t.pods.Len()) {
			const reason = "No pod of %s was ready at the end of trial %s, so the gate cannot pass."
			return []objection{undecided(fmt.Sprintf(reason, m.candidate.Name, t.round), findCause)}
		}
	}
	return nil
}

// checkLostPods withholds a pass if more of the candidate's pods than of the
// baseline's were not ready at the end, or never reached what a time measures.
func (m match) checkLostPods() []objection {
	count := func(d stats.Distribution) float64 { return float64(d.Unfinished()) }
	var what string
	switch q := m.quantity; {
	case q == quantity.Unready():
		count, what = stats.Distribution.SeenTotal, "not ready when their trial ended"
	case q.Unit != quantity.Seconds:
		return nil
	case m.baseline == nil && (q.Name == quantity.Started || q.Name == quantity.Ready):
		// A step may delete a pod before it starts. The others are not ready at the end.
		return nil
	case q.Per == quantity.PerPod:
		what = "that were never " + string(q.Name)
	default:
		what = fmt.Sprintf("whose %s was not seen", q.Name)
	}
	cand := m.candidate.tally(count)
	reason := fmt.Sprintf("%s has %s%s %s", m.candidate.Name, words.Count(int(cand.total()), "pod"), m.inBatch(), what)
	if m.baseline == nil {
		if cand.total() == 0 {
			return nil
		}
		return []objection{undecided(reason+", so the gate cannot pass.", findCause)}
	}
	base := m.baseline.tally(count)
	if cand.total() <= base.expected(len(cand)) {
		return nil
	}
	usual := base.usual()
	return m.objectToTrials(base.above(usual), cand.above(usual),
		fmt.Sprintf("%s, and %s has %.0f", reason, m.baseline.Name, base.total()))
}

// checkEvents withholds a pass if the candidate's pods had more restarts, flips or
// stale reads than the baseline's. Where the baseline has some, chance may add a few.
func (m match) checkEvents() []objection {
	base, cand := m.baseline.tally(stats.Distribution.SeenTotal), m.candidate.tally(stats.Distribution.SeenTotal)
	if len(base) == 0 {
		return nil
	}
	usual, expected := base.usual()*m.gate.Ratio(), base.expected(len(cand))
	reason := fmt.Sprintf("The pods of %s%s had %.0f %s, and those of %s had %.0f",
		m.candidate.Name, m.inBatch(), cand.total(), m.quantity.Name, m.baseline.Name, base.total())
	found := m.objectToTrials(base.above(usual), cand.above(usual), reason)
	// Two standard deviations of a count of chance events.
	if found[0].Verdict != Fail && cand.total() <= expected*m.gate.Ratio()+2*math.Sqrt(expected) {
		return nil
	}
	return found
}
