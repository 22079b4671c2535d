package search

import (
	"context"
	"fmt"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/podstall/podstall/harness/results"
	"github.com/podstall/podstall/internal/stats"
)

// A tally sums up the trials of one candidate.
type tally struct {
	hits, clean int
	// busyHits and busyClean count those that came while the machine was saturated.
	busyHits, busyClean int
	// failed counts the trials of a search by a measure whose workload did not run.
	failed int
	// void counts the trials that say nothing, and why holds the last reason.
	void int
	why  string
	// refusal is set when no further trial would say anything.
	refusal error
	// longest is the duration of the slowest trial.
	longest time.Duration
	// A search by a measure counts its trials as clean, and keeps them with their numbers.
	trials []*results.Trial
	values []stats.Range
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

// refusing is the oracle of a candidate that cannot be tried.
func refusing(err error) oracle {
	var t tally
	t.refuse(err)
	return func(context.Context, int) (tally, error) { return t, nil }
}

// A deadline is the end of a search's budget. The zero value is none.
type deadline struct{ at time.Time }

var errOutOfTime = fmt.Errorf("%w within the budget; go on with --resume", ErrNoAnswer)

func deadlineIn(budget time.Duration) deadline {
	if budget == 0 {
		return deadline{}
	}
	return deadline{time.Now().Add(budget)}
}

// allows reports whether more than this much time is left.
func (d deadline) allows(needed time.Duration) bool {
	return d.at.IsZero() || needed < time.Until(d.at)
}

// A probe is a candidate with what is known of it.
type probe struct {
	ask oracle
	// prepare makes ask, for a candidate that is costly to make ready.
	prepare func(context.Context) (oracle, error)
	asked   int
	tally
}

// tryAll runs one more trial for each entry of picks, side by side.
func tryAll(ctx context.Context, picks []*probe) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	distinct := map[*probe]bool{}
	for _, p := range picks {
		// All are made ready first, so that no build competes with a trial.
		if p.ask == nil {
			var err error
			if p.ask, err = p.prepare(ctx); err != nil {
				return err
			}
		}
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
