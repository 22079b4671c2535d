package observe

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/podstall/podstall/harness/internal/retry"
	"github.com/podstall/podstall/harness/results"
)

// Outages holds the times during which steps had components stopped. Failures are expected
// then, and do not make the trial invalid. It is safe for concurrent use.
type Outages struct {
	mu   sync.Mutex
	list []outage
}

type outage struct {
	what results.Outage
	// to is zero while the outage lasts.
	from, to time.Time
}

// Declare records that an outage begins at from. Call end when it is over.
func (o *Outages) Declare(what results.Outage, from time.Time) (end func()) {
	o.mu.Lock()
	defer o.mu.Unlock()
	i := len(o.list)
	o.list = append(o.list, outage{what: what, from: from})
	return func() {
		o.mu.Lock()
		defer o.mu.Unlock()
		o.list[i].to = time.Now()
	}
}

// Ongoing reports whether a component is down now.
func (o *Outages) Ongoing() bool {
	o.mu.Lock()
	defer o.mu.Unlock()
	return slices.ContainsFunc(o.list, func(x outage) bool { return x.to.IsZero() })
}

// LastEnd returns when a component was last down: now if one still is, and zero if none has been.
func (o *Outages) LastEnd(now time.Time) (last time.Time) {
	o.mu.Lock()
	defer o.mu.Unlock()
	for _, x := range o.list {
		last = latest(last, cmp.Or(x.to, now))
	}
	return last
}

// serverDown returns the start of the first outage of an API server that was
// not over at since.
func (o *Outages) serverDown(since time.Time) (from time.Time, away bool) {
	o.mu.Lock()
	defer o.mu.Unlock()
	for _, x := range o.list {
		if strings.HasPrefix(x.what.Component, results.ComponentAPIServer) && (x.to.IsZero() || x.to.After(since)) {
			return x.from, true
		}
	}
	return time.Time{}, false
}

// Retry is retry.Do, but it keeps trying for as long as a step has an API server stopped.
func (o *Outages) Retry(ctx context.Context, request func(context.Context) error) error {
	for {
		begun := time.Now()
		err := retry.Do(ctx, request)
		if _, away := o.serverDown(begun); !away || !retry.Transient(err) || ctx.Err() != nil {
			return err
		}
	}
}

// Results returns the outages as they stood at end, for a launch at start.
func (o *Outages) Results(start, end time.Time) (all []results.Outage) {
	o.mu.Lock()
	defer o.mu.Unlock()
	for _, x := range o.list {
		x.what.From = x.from.Sub(start).Seconds()
		if reachedBy(end, x.to) {
			x.what.To = new(x.to.Sub(start).Seconds())
		}
		all = append(all, x.what)
	}
	return all
}
