package evidence

import (
	"context"
	"time"

	"github.com/podstall/podstall/harness/internal/retry"
)

// Evidence may cost 2% of a core, including the work that it causes in the components.
// Each kind of reading has a share of that, and pauses after each reading to stay within it.
// So a larger cluster is sampled less often, and a trial of a few seconds is not read at all
// while its pods are timed.
const (
	kubeletShare = 0.006
	serverShare  = 0.005
	profileShare = 0.003
	meterShare   = 0.002

	shortestRest = 2 * time.Second
)

// What a reading costs the components cannot be measured from here: its duration depends more
// on their load than on its cost. These are generous estimates for all processes together.
// BenchmarkCost measures the real cost.
const (
	scrapeBase    = 10 * time.Millisecond
	scrapePerByte = 100 * time.Nanosecond
	profileCost   = 300 * time.Millisecond
)

// pace calls read repeatedly until ctx ends, and pauses so that it uses only a share of a core.
// cost is that of the reading before the first call.
func pace(ctx context.Context, share float64, cost time.Duration, read func(context.Context) time.Duration) {
	for retry.Sleep(ctx, restAfter(cost, share)) == nil {
		cost = read(ctx)
	}
}

func restAfter(cost time.Duration, share float64) time.Duration {
	return max(time.Duration(float64(cost)/share), shortestRest)
}
