package harness

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"slices"

	"github.com/podstall/podstall/harness/results"
	"github.com/podstall/podstall/internal/stats"
)

const (
	// maxAttempts is how often one trial is run at most.
	maxAttempts = 3
	// A pod was stalling if it waited stallFactor times as long as is usual, and stallMargin seconds more.
	stallFactor, stallMargin = 1.5, 2.0
)

// endedByItself matches the reason of a trial whose component or operator
// exited or crashed, and was not killed from outside.
var endedByItself = regexp.MustCompile(`ended (with status|\(exit status|\(signal: (abort|bus|illegal|segm))`)

// A try runs a trial once. final says that another try would fail in the same way.
type try func(context.Context) (t results.Trial, draft *results.Draft, final bool, err error)

// repeat tries a slot until it has a trial that counts, and stores that trial.
// It learns of earlier attempts from the folder alone, so that resuming works.
func (r *runner) repeat(ctx context.Context, s slot, once try) (*results.Trial, error) {
	variant := &r.manifest.Variants[s.variant]
	for {
		t, draft, final, err := once(ctx)
		if err != nil {
			return nil, err
		}
		attempts, err := r.folder.Attempts(variant.Name, s.round)
		if err != nil {
			return nil, err
		}
		if t.Valid && len(attempts) == 0 {
			return &t, draft.Commit(&t)
		}
		run, err := results.Load(r.Out)
		if err != nil {
			return nil, err
		}
		// The first trial of a run has only its own repeat to be compared with.
		run.Trials = append(run.Trials, t)
		stalls := stallsIn(run, variant)
		stalled := slices.IndexFunc(attempts, func(a results.Attempt) bool { return stalls(&a.Trial) })
		if stalled >= 0 && t.Crash == nil {
			return reinstate(attempts, stalled, &t, draft)
		}
		final = final || t.Valid || t.Crash != nil || endedByItself.MatchString(t.InvalidReason)
		if !final && stalls(&t) {
			final, t.Notes = true, append(t.Notes, stallNote)
		}
		if final || len(attempts)+1 >= maxAttempts {
			t.Notes = append(t.Notes, describe(attempts)...)
			return &t, draft.Commit(&t)
		}
		r.Observer.Note(r.name(s) + " was invalid, and is repeated: " + t.InvalidReason)
		if err := draft.Shelve(&t); err != nil {
			return nil, err
		}
	}
}

const stallNote = "its pods were stalling when it became invalid, so it was not replaced by a repeat"

// reinstate makes attempt i the round's trial, and shelves the latest one.
func reinstate(attempts []results.Attempt, i int, latest *results.Trial, draft *results.Draft) (*results.Trial, error) {
	if err := draft.Shelve(latest); err != nil {
		return nil, err
	}
	kept := attempts[i]
	kept.Trial.Notes = slices.Concat(kept.Trial.Notes, []string{stallNote}, describe(slices.Delete(attempts, i, i+1)))
	return &kept.Trial, kept.Draft.Commit(&kept.Trial)
}

func describe(attempts []results.Attempt) (notes []string) {
	for _, a := range attempts {
		what := "did not count"
		if !a.Trial.Valid {
			what = "was invalid and was repeated: " + a.Trial.InvalidReason
		}
		notes = append(notes, fmt.Sprintf("the attempt in %s %s", a.Folder, what))
	}
	return notes
}

// stallsIn returns a test of whether the pods of one of a variant's trials were
// stalling. It compares them with the variant's valid trials, and under a gate
// also with the baseline's, as a candidate may stall in every trial.
func stallsIn(run *results.Run, variant *results.Variant) func(*results.Trial) bool {
	references := []map[string]float64{usualWaits(run.TrialsOf(variant.Name))}
	if len(variant.Scenario.AllGates()) > 0 {
		references = append(references, usualWaits(run.TrialsOf(run.Variants[0].Name)))
	}
	return func(t *results.Trial) bool {
		for batch, wait := range longestWaits(t) {
			unusual := func(usual map[string]float64) bool {
				limit, known := usual[batch]
				return known && wait > stallFactor*limit+stallMargin
			}
			if wait >= variant.Scenario.Timeout.Seconds() || slices.ContainsFunc(references, unusual) {
				return true
			}
		}
		return slices.ContainsFunc(t.Pods, func(p results.Pod) bool { return p.Outcome == results.OutcomeTimeout })
	}
}

// usualWaits returns each batch's longest wait in the median valid trial.
func usualWaits(trials []results.Trial) map[string]float64 {
	waits := map[string][]stats.Range{}
	for i := range trials {
		if trials[i].Valid {
			for batch, wait := range longestWaits(&trials[i]) {
				waits[batch] = append(waits[batch], stats.Exactly(wait))
			}
		}
	}
	usual := map[string]float64{}
	for batch, all := range waits {
		usual[batch] = stats.NewDistribution(all).Median().Low
	}
	return usual
}

// longestWaits returns, by batch, the longest that a pod waited to be created,
// to be ready, to be ready again or to be gone.
func longestWaits(t *results.Trial) map[string]float64 {
	waits := map[string]float64{}
	for i := range t.Pods {
		p := &t.Pods[i]
		wait := max(*cmp.Or(p.Ready, p.Terminating, &p.ObservedFor), p.Created-*cmp.Or(p.Due, &p.Created))
		if since := cmp.Or(p.Terminating, p.LostReady); since != nil {
			wait = max(wait, p.ObservedFor-*since)
		}
		waits[p.Batch] = max(waits[p.Batch], wait)
	}
	return waits
}
