package evidence

import (
	"context"
	"time"

	"github.com/podstall/podstall/harness/internal/retry"
)

// Evidence may cost 2% of a core, counting what it makes the components do.
// Each kind has a share, and rests after each reading until that is paid for.
// So a larger cluster is sampled more thinly, and a trial of a few seconds is
// not read at all while its pods are timed.
const (
	kubeletShare = 0.006
	serverShare  = 0.005
	profileShare = 0.003
	meterShare   = 0.002

	shortestRest = 2 * time.Second
)

// What a reading costs the components cannot be seen from here, and its
// duration says more of their load than of its cost. These are generous estimates,
// for all processes together; BenchmarkCost measures what they come to.
const (
	scrapeBase    = 10 * time.Millisecond
	scrapePerByte = 100 * time.Nanosecond
	profileCost   = 300 * time.Millisecond
)

// pace calls read again and again, within a share of a core, until ctx ends.
// The debt is the cost of what was read before.
func pace(ctx context.Context, share float64, debt time.Duration, read func(context.Context) time.Duration) {
	for retry.Sleep(ctx, restAfter(debt, share)) == nil {
		debt = read(ctx)
	}
}

func restAfter(cost time.Duration, share float64) time.Duration {
	return max(time.Duration(float64(cost)/share), shortestRest)
}
