package search

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"
)

// A budget limits a search in time and in trials. The zero value has no limit.
type budget struct {
	deadline          time.Time
	trials, maxTrials int
}

var errOutOfTime = fmt.Errorf("%w within the budget; go on with --resume", ErrNoAnswer)

// allows reports whether more than this much time is left.
func (b *budget) allows(needed time.Duration) bool {
	return b.deadline.IsZero() || needed < time.Until(b.deadline)
}

// runWaves is the loop of every search. It runs one trial for each candidate
// that pick returns, best first, until pick returns none or the budget ends.
func (l Lab) runWaves(ctx context.Context, pick func() ([]*candidate, error)) error {
	for {
		picks, err := pick()
		if err != nil || len(picks) == 0 {
			return err
		}
		size := min(len(picks), l.waveSize)
		if l.budget.maxTrials > 0 {
			size = min(size, l.budget.maxTrials-l.budget.trials)
		}
		switch {
		case size <= 0:
			return fmt.Errorf("%w after %d trials; go on with --resume and a higher --max-trials",
				ErrNoAnswer, l.budget.maxTrials)
		case !l.budget.allows(0):
			return errOutOfTime
		}
		if err := l.runWave(ctx, picks[:size]); err != nil {
			return err
		}
	}
}

// readStored counts all stored trials of the candidates, so that a resumed
// search uses them even if it would now pick others.
func (l Lab) readStored(ctx context.Context, candidates []*candidate) error {
	var picks []*candidate
	for _, c := range candidates {
		// A folder that is damaged is reported when it is run.
		if run, err := l.load(filepath.Join(l.options.Out, c.name)); err == nil {
			picks = append(picks, slices.Repeat([]*candidate{c}, len(run.Trials))...)
		}
	}
	return l.runWave(ctx, picks)
}

// runWave runs one more trial for each entry of picks, side by side.
func (l Lab) runWave(ctx context.Context, picks []*candidate) (err error) {
	if err := ctx.Err(); err != nil {
		return err
	}
	l.pack(picks)
	ready := map[*candidate]bool{}
	for _, c := range picks {
		c.asked++
		l.budget.trials++
		// All are prepared first, so that no build competes with a trial.
		if c.ask == nil && c.refusal == nil {
			c.ask, err = c.prepare(ctx)
			if err := l.skipOrFail(c, err); err != nil {
				return err
			}
		}
		if c.refusal == nil {
			ready[c] = true
		}
	}
	group, ctx := errgroup.WithContext(ctx)
	for c := range ready {
		group.Go(func() error { return l.skipOrFail(c, c.ask(ctx, &c.tally, c.asked)) })
	}
	return group.Wait()
}

// skipOrFail gives up on a candidate if the error concerns it alone. It returns any other error.
func (l Lab) skipOrFail(c *candidate, err error) error {
	if errors.Is(err, errCannotRun) || errors.Is(err, errInvalidTrials) || errors.Is(err, ErrNoAnswer) {
		c.refusal, c.why = err, firstLine(err)
		l.notef("%s: %s", c.name, err)
		return nil
	}
	return err
}
