package reports

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/podstall/podstall/internal/lists"
	"github.com/podstall/podstall/internal/quantity"
	"github.com/podstall/podstall/internal/stats"
	"github.com/podstall/podstall/internal/words"
)

// A trendOutcome sums up all the histories.
type trendOutcome string

// The outcomes. The first that fits is the answer.
const (
	trendShifted    trendOutcome = "shifted"
	trendFailing    trendOutcome = "failing"
	trendTooFewRuns trendOutcome = "too few runs"
	trendCannotTell trendOutcome = "cannot tell"
	trendSteady     trendOutcome = "steady"
)

// With fewer runs than enoughRuns, only a shift of many times the noise can be told from it.
const enoughRuns = 8

// judge finds the shifts, and all else that speaks against calling the runs steady.
func (t *trends) judge() {
	for _, h := range t.Histories {
		t.findFailures(h)
		t.findGaps(h)
		measured := h.quantities()
		for _, q := range measured {
			changes := h.changesOf(q, stats.ErrorRate/float64(len(measured)))
			t.Changes = append(t.Changes, changes...)
			if len(changes) == 0 && len(h.entries) >= enoughRuns && q != failedTrials() {
				t.weigh(h, q)
			}
		}
	}
	switch {
	case len(t.Changes) > 0:
		t.Outcome = trendShifted
	case len(t.Failures) > 0:
		t.Outcome = trendFailing
	case !slices.ContainsFunc(t.Histories, func(h *history) bool { return len(h.entries) >= enoughRuns }):
		t.Outcome = trendTooFewRuns
	case len(t.Doubts) > 0:
		t.Outcome = trendCannotTell
	default:
		t.Outcome = trendSteady
	}
}

func (t *trends) findFailures(h *history) {
	report := func(what string, count func(*trendEntry) int) {
		if runs, share := h.trialsThat(count); len(runs) > 0 {
			t.Failures = append(t.Failures, fmt.Sprintf("%s: %s in %s, %s.", h.Name, what, share, h.locate(runs)))
		}
	}
	report("a component crashed", func(e *trendEntry) int { return e.Crashed })
	report("pods timed out or did not stay ready", func(e *trendEntry) int { return e.Stalled })
}

// findGaps looks for runs and trials that a history lacks.
func (t *trends) findGaps(h *history) {
	if len(h.entries) < enoughRuns {
		t.doubt(h, "it has %s, and needs %d", words.Count(len(h.entries), "run"), enoughRuns)
	}
	if runs, share := h.trialsThat(func(e *trendEntry) int { return e.Invalid }); len(runs) > 0 {
		// One invalid trial among several leaves a run its value, so that matters only if it is common.
		t.remark(h, h.inARow(runs) || 4*len(runs) > len(h.entries),
			share+" were invalid or did not go as written, "+h.locate(runs))
	}
	if len(h.quantities()) == 0 {
		t.doubt(h, "no run measured anything")
	}
	first := h.entries[0]
	for _, earlier := range t.Histories {
		last := earlier.last()
		if last.run.scenario == first.run.scenario && last.run.StartedAt.Before(first.run.StartedAt) {
			t.doubt(h, "it begins at %s, and cannot be compared with %s before it, which differs in %s",
				first.run.Dir, earlier.Name, cmp.Or(differences(h.workload, earlier.workload), "its variant"))
			break
		}
	}
}

// weigh asks whether a quantity without a shift was measured well enough to show one.
func (t *trends) weigh(h *history, q quantity.Quantity) {
	entries := h.measuring(q)
	// Where a peak is never exact, as on an existing cluster, its highest reading still moves with it.
	sampled := (q.Unit == quantity.Bytes || q.Name == quantity.APIWatches) &&
		!slices.ContainsFunc(entries, func(e *trendEntry) bool { return e.Values[q.Name].Bounded() })
	if sampled {
		t.remark(h, false, fmt.Sprintf("%s is followed by its highest reading", q.Name))
	}
	// A newer podstall may measure more, so the runs before the first value lack nothing.
	unknown := lists.Filter(h.entries[slices.Index(h.entries, entries[0]):], func(e *trendEntry) bool {
		return !e.measured(q) || vague(e.Values[q.Name]) && !sampled
	})
	if h.couldHide(unknown) {
		t.doubt(h, "%s was not measured, or only to a wide range, %s", q.Name, h.locate(unknown))
		return
	}
	usual, worst := newTrendSeries(q, entries, typicalValues), newTrendSeries(q, entries, worstValues)
	if !rulesOutStep(usual.logs(negligibleTime), math.Ln2, stats.ErrorRate) {
		t.doubt(h, "%s is too noisy, or has too few values, to rule out a doubling", q.Name)
	}
	// The slowest of all trials strays more often than the median one, so only a pattern counts.
	if odd := usual.outliers; len(odd) > 0 {
		t.remark(h, h.couldHide(odd), fmt.Sprintf("%s was far from its level %s", q.Name, h.locate(odd)))
	} else if h.couldHide(worst.outliers) {
		t.doubt(h, "the worst value of %s was far from its level %s", q.Name, h.locate(worst.outliers))
	}
}

func (t *trends) doubt(h *history, format string, args ...any) {
	t.remark(h, true, fmt.Sprintf(format, args...))
}

// remark adds a doubt, or else a note.
func (t *trends) remark(h *history, doubt bool, text string) {
	list := &t.Notes
	if doubt {
		list = &t.Doubts
	}
	*list = append(*list, h.Name+": "+text+".")
}

// couldHide reports whether a shift could lie unseen in these runs: they are
// more than a tenth of all, or last, or hold the present.
func (h *history) couldHide(runs []*trendEntry) bool {
	return 10*len(runs) > len(h.entries) || h.inARow(runs) || slices.Contains(runs, h.last())
}

// inARow reports whether enough of these runs follow each other to be a level of their own.
func (h *history) inARow(runs []*trendEntry) bool {
	for i := lastingRuns - 1; i < len(runs); i++ {
		if slices.Index(h.entries, runs[i])-slices.Index(h.entries, runs[i+1-lastingRuns]) < lastingRuns {
			return true
		}
	}
	return false
}

// trialsThat returns the runs that have such trials, and their share of all trials in words.
func (h *history) trialsThat(count func(*trendEntry) int) (runs []*trendEntry, share string) {
	some, all := 0, 0
	for _, e := range h.entries {
		some, all = some+count(e), all+e.Trials
	}
	runs = lists.Filter(h.entries, func(e *trendEntry) bool { return count(e) > 0 })
	return runs, fmt.Sprintf("%d of %s", some, words.Count(all, "trial"))
}

// locate says where some runs lie, and what changed at the first of them.
func (h *history) locate(runs []*trendEntry) string {
	first, last := runs[0], runs[len(runs)-1]
	text := "in " + first.run.Dir
	if len(runs) > 1 {
		text = fmt.Sprintf("in %d runs from %s to %s", len(runs), first.run.Dir, last.run.Dir)
	}
	if i := slices.Index(h.entries, first); i > 0 {
		versions, setting := first.since(h.entries[i-1])
		if changed := joined("; ", versions, setting); changed != "" {
			text += "; changed at " + first.run.Dir + ": " + changed
		}
	}
	return text
}
