package search

import (
	"context"
	"time"

	"golang.org/x/sync/errgroup"
)

// A tally sums up the trials of one candidate.
type tally struct {
	hits, clean int
	// busyHits counts the hits that came while the machine was saturated.
	busyHits int
	// void counts the trials that say nothing, and why holds the last reason.
	void int
	why  string
	// refusal is set when no further trial would say anything.
	refusal error
	// longest is the duration of the slowest trial.
	longest time.Duration
}

// maxVoid is how many void trials it takes to give up on a candidate. One or
// two may be the machine's fault.
const maxVoid = 3

func (t tally) valid() int { return t.hits + t.clean }

func (t tally) unusable() bool {
	return t.refusal != nil || t.void >= maxVoid && t.void > t.valid()
}

// An oracle returns the tally of a candidate's first n trials, and runs those
// that it does not have yet. A search decides from tallies alone, so it can
// resume by asking the same questions again.
type oracle func(ctx context.Context, n int) (tally, error)

// A probe is a candidate with what is known of it.
type probe struct {
	ask   oracle
	asked int
	tally
}

// tryAll runs one more trial for each entry of picks, side by side.
func tryAll(ctx context.Context, picks []*probe) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	distinct := map[*probe]bool{}
	for _, p := range picks {
		p.asked++
		distinct[p] = true
	}
	group, ctx := errgroup.WithContext(ctx)
	for p := range distinct {
		group.Go(func() error {
			t, err := p.ask(ctx, p.asked)
			if err == nil {
				p.tally = t
			}
			return err
		})
	}
	return group.Wait()
}
