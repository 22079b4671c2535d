package trial

import (
	"context"
	"time"

	"github.com/podstall/podstall/harness/internal/retry"
)

// reportProgress needs a goroutine of its own, so that a slow terminal cannot
// hold the trial up.
func (r *run) reportProgress(ctx context.Context) {
	for r.Progress != nil {
		var p Progress
		if r.launched.Load() {
			s := r.timelines.Summary()
			p = Progress{
				Launched: true, Pods: s.Pods, Started: s.Started, Ready: s.Ready, Warning: r.events.Warning(s),
				Left: max(0, time.Until(r.schedule.Deadline(s.Newest))),
			}
		}
		r.Progress(p)
		if retry.Sleep(ctx, time.Second) != nil {
			return
		}
	}
}
